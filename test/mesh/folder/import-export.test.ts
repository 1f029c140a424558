import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { exportFolder, importFolder } from '../../../src/mesh/folder/index.js';
import type { Mesh } from '../../../src/mesh/mesh.js';
import type { NodeInput } from '../../../src/mesh/node.js';
import { idOf, parentOf } from '../../../src/mesh/paths.js';
import { openTestMesh } from '../../support/mesh.js';
import { folderWith } from './folders.js';

let one: Awaited<ReturnType<typeof openTestMesh>>;
let other: typeof one;
beforeAll(async () => {
  [one, other] = await Promise.all([openTestMesh(), openTestMesh()]);
});
afterAll(() => Promise.all([one.close(), other.close()]));

const space = { name: 'Space', nodeType: 'Space' };
const grant = (role: string) => ({
  name: 'Kim',
  nodeType: 'AccessAssignment',
  content: { accessObject: 'kim', roles: [{ role }] },
});

describe('import', () => {
  it('is lenient, reports each fault (a bare parent once), and changes nothing the second time', async () => {
    const schema = { type: 'object', properties: { size: { type: 'number' } } };
    const dir = folderWith({
      'Shop.json': space,
      'Shop/Apple.json': { name: 'Apple', nodeType: 'Shop/Zfruit', content: { size: 1 } },
      'Shop/Pear.json': { name: 'Pear', nodeType: 'Shop/Zfruit', content: { size: 'large' } },
      'Shop/Plain.json': {},
      'Shop/Odd.json': { name: 'Odd', nodeType: 'Unheard' },
      'Shop/Tourtière_s.r.l..md': '---\nName: Pie\n---\nText',
      'Shop/Bare/Orphan.md': '---\nName: Orphan\n---\nText',
      'Shop/Bare/Second.md': '---\nName: Second\n---\nText',
      'Shop/No Spaces.md': '---\nName: Spaced\n---\nText',
      'Shop/Broken.json': '{',
      'Shop/Zfruit.json': { name: 'Fruit', nodeType: 'NodeType', content: { schema } },
      '../content/Shop/Apple/photos/front.txt': 'red',
    });
    const { warnings, ...counts } = await importFolder(one.admin, dir);
    expect(counts).toEqual({ created: 9, updated: 0, unchanged: 0, skipped: 2 });
    expect([...new Set(warnings.map((warning) => warning.split(':')[0]))].sort()).toEqual([
      'Shop/Bare/Orphan.md',
      'Shop/Broken.json',
      'Shop/No Spaces.md',
      'Shop/Odd.json',
      'Shop/Pear.json',
      'Shop/Plain.json',
      'Shop/Tourtière_s.r.l..md',
    ]);
    expect(await one.admin.get('Shop/Plain')).toMatchObject({ name: 'Plain', nodeType: 'Markdown' });
    expect(await one.admin.files('Shop/Apple')).toEqual([
      { name: 'photos/front.txt', mediaType: 'text/plain', size: 3 },
    ]);

    const fileWrites = await one.db.collection('files').countDocuments();
    expect(await importFolder(one.admin, dir)).toMatchObject({ created: 0, updated: 0, unchanged: 9, skipped: 2 });
    expect(await one.db.collection('files').countDocuments()).toBe(fileWrites);
  });

  it('replaces an edit, unless it is told to keep what exists', async () => {
    const dir = folderWith({ 'Edited.json': space, '../content/Edited/a.txt': 'old' });
    const state = async () => [
      (await one.admin.get('Edited'))?.name,
      await text((await one.admin.file('Edited', 'a.txt'))!.open()),
    ];
    await importFolder(one.admin, dir);
    await one.admin.patch('Edited', { name: 'Mine' });
    await one.admin.putFile('Edited', { name: 'a.txt', mediaType: 'text/plain', data: Buffer.from('new') });
    await importFolder(one.admin, dir, { keepExisting: true });
    expect(await state()).toEqual(['Mine', 'new']);
    expect(await importFolder(one.admin, dir)).toMatchObject({ updated: 1 });
    expect(await state()).toEqual(['Space', 'old']);
  });

  it('loads grants only when asked to, and tokens never', async () => {
    const dir = folderWith({
      'Vault.json': space,
      'Vault/_Access/kim_Access.json': { ...grant('Viewer'), mainNode: 'Shop' },
      'Vault/Key.json': { name: 'Key', nodeType: 'ApiToken', content: {} },
    });
    const kim = one.store.as({ userId: 'kim' });
    expect(await importFolder(one.admin, dir)).toMatchObject({ created: 1, skipped: 2 });
    expect(await kim.get('Vault')).toBeUndefined();
    expect(await importFolder(one.admin, dir, { access: true })).toMatchObject({ created: 1, skipped: 1 });
    expect(await kim.get('Vault')).toBeDefined();
    await expect(exportFolder(kim, 'Vault', folderWith())).rejects.toMatchObject({ code: 'forbidden' });
  });

  it('works in batches and tells of its progress, as export does', async () => {
    const pages = Array.from({ length: 520 }, (_, n) => [`Many/p${n}.json`, { name: 'P', nodeType: 'Markdown' }]);
    const progress: number[] = [];
    await importFolder(one.admin, folderWith(Object.fromEntries(pages)), {
      onProgress: (s) => progress.push(s.created),
    });
    await exportFolder(one.admin, 'Many', folderWith(), { onProgress: ({ nodes }) => progress.push(nodes) });
    expect(progress).toEqual([500, 520, 200, 400, 520]);
  });
});

describe('export', () => {
  const at = (path: string, fields: Partial<NodeInput> = {}): NodeInput => ({
    id: idOf(path),
    namespace: parentOf(path),
    name: idOf(path),
    nodeType: 'Markdown',
    content: { content: '# Text\n' },
    ...fields,
  });
  const nodes = [
    at('Team', { nodeType: 'Space', content: undefined }),
    at('Team/Kind', { nodeType: 'NodeType', content: {} }),
    at('Team/Page', {
      name: '007',
      order: 2,
      description: 'A: b',
      content: { content: '---\nx: 1\n---\n', tags: ['1'] },
    }),
    at('Team/Page/Below', { state: 'New', mainNode: 'Team/Page', excludeFromContext: ['search'] }),
    at('Team/Crlf', { content: { content: 'a\r\nb' } }),
    at('Team/Clash', { nodeType: 'Team/Kind', content: { content: 'Text', name: 'Inner', order: 'first' } }),
    at('Team/Odd', { nodeType: 'Team/Kind', content: JSON.parse('{"__proto__":1,"a.b":"\\u0000\\ud800","$x":null}') }),
    at('Team/Source/rule', {
      name: 'Rule',
      nodeType: 'Code',
      content: { code: 'export {};\n', language: 'typescript' },
    }),
    at('Team/index'),
    at('Team/.hidden/Page.md/x'),
    at(`Team/${'é'.repeat(300)}`),
    at('Team/_Notes/n'),
    at('Team/_Access/kim_Access', grant('Editor')),
  ];

  async function contentsOf(mesh: Mesh) {
    return Promise.all(
      nodes.map(async ({ id, namespace }) => {
        const { version, createdDate, lastModified, ...node } = (await mesh.get(
          `${namespace}/${id}`.replace(/^\//, ''),
        ))!;
        const files = (await mesh.files(node.path)).map(async (info) => ({
          ...info,
          data: await text((await mesh.file(node.path, info.name))!.open()),
        }));
        return { ...node, files: await Promise.all(files) };
      }),
    );
  }

  beforeAll(async () => {
    await one.admin.load(nodes);
    await one.admin.putFile('Team/Page', { name: 'Below/a b.json', mediaType: 'text/x-own', data: Buffer.from('{') });
  });

  it('then import gives the same mesh', async () => {
    const dir = folderWith();
    expect(await exportFolder(one.admin, '@team/', dir)).toEqual({ nodes: nodes.length, files: 1 });
    expect(await importFolder(other.admin, dir, { access: true })).toMatchObject({ created: nodes.length, skipped: 0 });
    expect(await contentsOf(other.admin)).toEqual(await contentsOf(one.admin));
    expect(await importFolder(one.admin, dir, { access: true })).toMatchObject({ unchanged: nodes.length });
  });

  it('writes Markdown and source files where they read back the same, and removes an earlier form', async () => {
    const dir = folderWith({ 'Team/Page.json': space, 'Team/notes.txt': 'mine' });
    await exportFolder(one.admin, 'Team', dir);
    const names = readdirSync(dir, { recursive: true });
    const expected = ['Page.md', 'Page/Below.md', 'Source/rule.ts', 'Crlf.json', 'Clash.json', 'notes.txt'];
    expect(names).toEqual(expect.arrayContaining(expected.map((name) => `Team/${name}`)));
    expect(names).not.toContain('Team/Page.json');
    expect(readFileSync(join(dir, 'Team/_Notes/n.md'), 'utf8')).toBe(
      '---\nnodeType: Markdown\nname: n\n---\n\n# Text\n',
    );
  });

  it('of the root takes every partition', async () => {
    const dir = folderWith();
    await exportFolder(other.admin, '', dir);
    expect(readdirSync(dir)).toEqual(expect.arrayContaining(['Team', 'NodeType']));
    expect(await importFolder(other.admin, dir, { access: true })).toMatchObject({ created: 0, updated: 0 });
  });

  it('of a path that holds nothing is refused', async () => {
    await expect(exportFolder(one.admin, 'Te*', folderWith())).rejects.toMatchObject({ code: 'not_found' });
    await expect(exportFolder(one.admin, 'Absent', folderWith())).rejects.toMatchObject({ code: 'not_found' });
  });
});
