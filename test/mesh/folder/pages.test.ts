import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { importFolder } from '../../../src/mesh/folder/index.js';
import { PLATFORM_TYPES } from '../../../src/runtime/platform.js';
import { openTestMesh, type TestMesh } from '../../support/mesh.js';
import { folderWith } from './folders.js';

let mesh: TestMesh;
beforeAll(async () => void (mesh = await openTestMesh({ builtInTypes: PLATFORM_TYPES })));
afterAll(() => mesh.close());

const page = (...steps: string[]): string =>
  `---\nnodeType: Instructions\nname: Page\nsteps:\n${steps.map((step) => `  - ${step}\n`).join('')}---\n`;
const purpose = (instructions: string) => ({
  name: 'Why',
  nodeType: 'Purpose',
  content: { description: 'Why', instructions },
});
const SPACE = { 'S.json': { name: 'S', nodeType: 'Space' } };
const load = (files: Parameters<typeof folderWith>[0]) => importFolder(mesh.admin, folderWith(files));

describe("a folder's pages", () => {
  it('are checked together, also when they fill several batches', async () => {
    const schema = { type: 'object', properties: { amount: { type: 'number' } } };
    const between = Array.from({ length: 520 }, (_, index) => [`S/M${index}.md`, page('reply: Hello')]);
    const summary = await load({
      ...SPACE,
      'S/A.json': purpose('S/B'),
      'S/B.md': page('extract: S/Z', 'load: S/Y', 'reply: "{{ double }}"'),
      'S/B/Note.md': '---\nname: Note\n---\nBelow a page.',
      ...Object.fromEntries(between),
      'S/Y.md': page('set: { double: "{{ amount | times: 2 }}" }'),
      'S/Z.json': { name: 'Z', nodeType: 'NodeType', content: { schema } },
    });
    expect(summary).toEqual({ created: 526, updated: 0, unchanged: 0, skipped: 0, warnings: [] });
  });

  it.each([
    ['a misleading condition', 'md', page('{ when: "a > 1", reply: x }'), /step 1: when: .*a:>1/],
    ['an unquoted template', 'md', page('reply: {{ task }} and more'), /not valid YAML.*Put quotes around/],
    ['front matter that is never closed', 'md', page('reply: x').slice(0, -4), /kept as text/],
    ['no front matter', 'md', 'Only prose.', /into a Markdown node/],
    ['a misspelt type', 'md', page('reply: x').replace('Instructions', 'Instuctions'), /unknown nodeType/],
    ['a misspelt key', 'md', page('reply: x').replace('steps', 'step'), /Unknown key 'step'/],
    ['broken JSON', 'json', '{"nodeType": "Instructions",', /not valid JSON/],
  ])('keep the stored page in the place of one with %s', async (_, extension, text, fault) => {
    await load({ ...SPACE, 'S/Kept.md': page('reply: Hello') });
    const stored = await mesh.admin.get('S/Kept');
    const summary = await load({ [`S/Kept.${extension}`]: text, 'S/Other.md': page(`reply: ${JSON.stringify(_)}`) });
    expect(summary).toMatchObject({ skipped: 1, unchanged: 0, kept: [`S/Kept.${extension}`] });
    expect(summary.warnings).toContainEqual(expect.stringMatching(fault));
    expect(await mesh.admin.get('S/Kept')).toEqual(stored);
  });

  it('keep a page that counts on the new steps of one that is kept', async () => {
    await load({ 'S/Top.md': page('extract: S/Z', 'load: S/Low'), 'S/Low.md': page('set: { a: 1 }') });
    const { kept } = await load({
      'S/Top.md': page('extract: S/Z', 'load: S/Low', 'reply: "{{ b }}"'),
      'S/Low.md': page('set: { b: 1 }', 'create: { nodeType: Gone, namespace: S }'),
    });
    expect(kept).toEqual(['S/Low.md', 'S/Top.md']);
  });

  it('warn of a page that stays the same but is broken by another', async () => {
    const top = { 'S/Same.md': page('extract: S/Z', 'load: S/Part', 'reply: "{{ a }}"') };
    expect((await load({ ...top, 'S/Part.md': page('set: { a: 1 }') })).warnings).toEqual([]);
    expect(await load({ ...top, 'S/Part.md': page('set: { other: 1 }') })).toMatchObject({
      updated: 1,
      unchanged: 1,
      warnings: [expect.stringMatching(/^S\/Same.md: S\/Same, step 3: .*the fact 'a'/)],
    });
  });

  it('are stored with a warning for each fault where they replace nothing, and a second run is no failure', async () => {
    const files = {
      'S/Fresh.md': page('load: S/Gone', 'extract: Gone'),
      'S/Loose.md': '---\nnodeType: Skill\nname: Loose\ndescription: a: b\n---\nProse.',
      'S/Why.json': purpose('S/Nowhere'),
    };
    expect((await load(files)).warnings).toEqual([
      expect.stringMatching(/^S\/Loose.md: .*not valid YAML/),
      expect.stringMatching(/^S\/Fresh.md: S\/Fresh, step 1: /),
      expect.stringMatching(/^S\/Fresh.md: S\/Fresh, step 2: /),
      expect.stringMatching(/^S\/Why.json: instructions: there is no page at S\/Nowhere/),
    ]);
    const again = await load(files);
    expect([again.unchanged, again.kept]).toEqual([3, undefined]);
  });
});
