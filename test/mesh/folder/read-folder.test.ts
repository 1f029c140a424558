import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { readFolder, type FolderItem } from '../../../src/mesh/folder/index.js';
import { pathOf, type ReadOptions } from '../../../src/mesh/folder/node-file.js';
import { folderWith } from './folders.js';

async function itemsOf(dir: string, options?: ReadOptions): Promise<FolderItem[]> {
  const items: FolderItem[] = [];
  for await (const item of readFolder(dir, options)) items.push(item);
  return items;
}

async function read(files: Parameters<typeof folderWith>[0], options?: ReadOptions) {
  const items = await itemsOf(folderWith(files), options);
  const found = items.filter((item) => item.kind === 'node');
  return {
    items,
    paths: found.map(({ node }) => pathOf(node)),
    node: found[0]?.node,
    warnings: found.flatMap(({ warnings }) => warnings),
  };
}

const thing = { name: 'Thing', nodeType: 'Thing' };

describe('where a node lands', () => {
  it.each([
    ['A/B.json', {}, 'A/B'],
    ['A/B/index.json', {}, 'A/B'],
    ['A/B.JSON', { id: 'C' }, 'A/C'],
    ['A/B.json', { id: 'C', namespace: 'X/Y' }, 'X/Y/C'],
    ['A/B.json', { namespace: '' }, 'B'],
    ['A/B.json', { id: 'User/Sam/1' }, 'User/Sam/1'],
    ['A/B.json', { id: 'C/D', namespace: 'X' }, 'X/C/D'],
    ['A/Pasta_s.r.l..json', {}, 'A/Pasta_s.r.l.'],
  ])('%s with %j is %s', async (file, fields, path) => {
    expect((await read({ [file]: { ...thing, ...fields } })).paths).toEqual([path]);
  });

  it('passes over dot files, other extensions and bare folders', async () => {
    const { items } = await read({ '.git/a.json': thing, 'A/.b.json': thing, 'A/c.txt': 'x', 'A/D/e.json': thing });
    expect(items).toMatchObject([{ source: 'A/D/e.json' }]);
  });

  it('gives types first, and parents before their children', async () => {
    const type = { name: 'T', nodeType: 'NodeType' };
    const { paths } = await read({
      'A/B/C.json': thing,
      'A/B.json': thing,
      'A/index.json': thing,
      'Z/T.json': type,
      'Z.json': thing,
    });
    expect(paths).toEqual(['Z', 'Z/T', 'A', 'A/B', 'A/B/C']);
  });

  it('loads a folder below a namespace, with its references to main nodes', async () => {
    const { node } = await read({ 'A/B.json': { ...thing, mainNode: 'A' } }, { namespace: 'Top' });
    expect(node).toMatchObject({ id: 'B', namespace: 'Top/A', mainNode: 'Top/A' });
  });

  it('resets mainNode under a _ segment only', async () => {
    const fields = { ...thing, mainNode: 'Elsewhere' };
    expect((await read({ 'A/_Notes/n.json': fields })).node).not.toHaveProperty('mainNode');
    expect((await read({ 'A/Notes/n.json': fields })).node).toHaveProperty('mainNode', 'Elsewhere');
  });
});

describe('JSON beside Markdown', () => {
  const page = '---\nName: Page\n---\nBody';

  it('is one node, whose content the Markdown supplies', async () => {
    const { items } = await read({ 'B.json': thing, 'B/index.md': page });
    expect(items).toMatchObject([{ node: { ...thing, content: { content: 'Body' } } }]);
  });

  it('keeps content of its own', async () => {
    const { node } = await read({ 'B.json': { ...thing, content: { n: 1 } }, 'B/index.md': page });
    expect(node?.content).toEqual({ n: 1 });
  });
});

describe('a Markdown file', () => {
  const page = [
    '---',
    'Title: 1.10',
    'DESCRIPTION: Short',
    'Abstract: Größer',
    'Thumbnail: a.png',
    'Category: Guides',
    'Order: "-1"',
    'State: new',
    'ExcludeFromContext: search, header',
    'Authors: [Kim]',
    'Tags: 2031',
    'Published: 2031-01-05',
    'ReadingTime: 5',
    '---',
    '',
    'One',
    '---',
    'Name: Two',
    '',
  ].join('\n');

  it.each([
    ['plain', page],
    ['with a BOM and CRLF', `\uFEFF${page.replaceAll('\n', '\r\n')}`],
    ['in UTF-16', Buffer.from(`\uFEFF${page}`, 'utf16le')],
    ['in a Windows code page', Buffer.from(page, 'latin1')],
  ])('%s splits its front matter between the node and its content', async (_, data) => {
    expect((await read({ 'A/B.md': data })).node).toEqual({
      id: 'B',
      namespace: 'A',
      nodeType: 'Markdown',
      name: '1.10',
      description: 'Größer',
      icon: 'a.png',
      category: 'Guides',
      order: -1,
      state: 'New',
      excludeFromContext: ['search', 'header'],
      content: {
        abstract: 'Größer',
        thumbnail: 'a.png',
        authors: ['Kim'],
        tags: ['2031'],
        published: '2031-01-05',
        readingTime: 5,
        content: 'One\n---\nName: Two\n',
      },
    });
  });

  it('of one of our types keeps its other keys as written', async () => {
    const { node } = await read({ 'B.md': '---\nnodeType: Account\nname: B\nIBAN: X\ndue_on: 3\ntitle: Dr\n---\n' });
    expect(node?.content).toEqual({ IBAN: 'X', due_on: 3, title: 'Dr' });
  });

  it('of an agent has instructions and the defaults of an agent', async () => {
    const text = '---\nnodeType: Agent\ndisplayName: Helper\nModelTier: light\nplugins: [Mesh]\n---\nHelp.';
    expect((await read({ 'B.md': text })).node).toMatchObject({
      name: 'Helper',
      icon: 'Bot',
      category: 'Agents',
      content: { modelTier: 'light', plugins: ['Mesh'], instructions: 'Help.' },
    });
    const grouped = '---\nnodeType: Agent\ncategory: Lost\ngroupName: Won\n---\n';
    expect((await read({ 'B.md': grouped })).node?.category).toBe('Won');
  });

  it('with invalid YAML is read line by line', async () => {
    const { node, warnings } = await read({
      'B.md': '---\nName: Part 1: @start\nTags:\n- a\n- b\nOrder: x\n---\nBody',
    });
    expect(node).toMatchObject({ name: 'Part 1: @start', content: { tags: ['a', 'b'], content: 'Body' } });
    expect(warnings).toEqual([expect.stringContaining('line by line'), expect.stringContaining('whole number')]);
  });

  it.each(['\n---\nName: X\n---\nBody', '---\nName: X\nBody'])('%j has no front matter, and says so', async (text) => {
    const { node, warnings } = await read({ 'B.md': text });
    expect(node).toMatchObject({ name: 'B', content: { content: text } });
    expect(warnings).toEqual([expect.stringContaining('very first line'), expect.stringContaining('no name')]);
  });
});

it('a source file is a Code node without its header', async () => {
  const header = '\uFEFF// <meshweaver>\r\n// Id: Rule\r\n// DisplayName: The rule\r\n// </meshweaver>\r\n\r\n';
  const { items } = await read({ 'A/Source/B.cs': `${header}class B {}`, 'A/Source/index.ts': 'export {};' });
  expect(items).toMatchObject([
    { node: { id: 'Rule', name: 'The rule', nodeType: 'Code', content: { code: 'class B {}', language: 'csharp' } } },
    { node: { id: 'index', namespace: 'A/Source', content: { code: 'export {};', language: 'typescript' } } },
  ]);
});

it('a file in ../content belongs to the deepest node on its path', async () => {
  const files = { '../content/A/B/dir/a b.txt': 'x', '../content/A/.DS_Store': 'x', '../content/Z/c.txt': 'x' };
  const { items } = await read({ 'A.json': thing, 'A/B.json': thing, ...files });
  expect(items.slice(2)).toMatchObject([
    { kind: 'file', path: 'A/B', name: 'dir/a b.txt' },
    { kind: 'warning', message: expect.stringContaining('Z/c.txt') },
  ]);
});

it('each bad file is reported with its cause', async () => {
  const dir = folderWith({
    'a.json': '{"name": ',
    'b.json': [thing],
    'c.md': '---\nloop: &a [*a]\n---\n',
    'd.json': thing,
    'e.json': { ...thing, id: 'D' },
  });
  symlinkSync(join(dir, 'd.json'), join(dir, 'f.json'));
  expect(await itemsOf(dir)).toMatchObject([
    { kind: 'warning', message: expect.stringContaining('f.json: links are not followed') },
    { kind: 'skipped', reason: expect.stringContaining('not valid JSON') },
    { kind: 'skipped', reason: expect.stringContaining('one JSON object') },
    { kind: 'skipped', reason: expect.stringContaining('32 levels') },
    { kind: 'node', source: 'd.json' },
    { kind: 'skipped', reason: 'd.json is already the node D.' },
  ]);
});

it('a copy that kept its id does not replace the original', async () => {
  const dir = folderWith({ 'P/a-copy.json': { ...thing, id: 'claim' }, 'P/claim.json': { ...thing, id: 'claim' } });
  expect(await itemsOf(dir)).toMatchObject([
    { kind: 'skipped', source: 'P/a-copy.json', reason: expect.stringContaining('Change or remove the id') },
    { kind: 'node', source: 'P/claim.json' },
  ]);
});

it('a folder that does not exist is refused', async () => {
  await expect(itemsOf(join(folderWith(), 'absent'))).rejects.toMatchObject({ code: 'not_found' });
});
