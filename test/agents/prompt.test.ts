import { describe, expect, it } from '@jest/globals';
import {
  findSkill,
  include,
  listSkills,
  parseSlashCommand,
  resolveAgent,
  systemPrompt,
} from '../../src/agents/index.js';
import { callTool } from '../../src/tools/call-tool.js';
import { SKILL_TOOLS } from '../../src/tools/skill-tools.js';
import { meshWith, nodeAt, withRowOrder } from './fixtures.js';

const skill = (path: string, content = {}) =>
  nodeAt(path, 'Skill', { instructions: `Body of ${path}`, ...content }, { description: `Help for ${path}` });
const page = (path: string, content: string) => nodeAt(path, 'Markdown', { content });
const everywhere = { user: 'alice', space: 'Shop', typePartition: 'Types' };

const mesh = meshWith([
  nodeAt('alice', 'User'),
  nodeAt('Agent/Assistant', 'Agent', { instructions: 'Be brief. @@Doc/Guide#Tone @@Doc/Gone' }),
  ...['alice/Skill/tidy', 'Shop/Deep/Down/Skill/Tidy', 'Types/Order/tidy', 'Skill/tidy'].map((path) => skill(path)),
  ...['alice/Notes/Skill/nested', 'Skill/Group/nested'].map((path) => skill(path)),
  skill('Shop/Orders/Skill/import', { instructions: 'Mind @@Doc/Guide#Tone', steps: [{ reply: 'Done.' }] }),
  skill('Shop/Skill/quiet', { autoMount: false }),
  skill('Skill/quiet'),
  page(
    'Doc/Guide',
    '# Guide\n## Toner\nInk.\n## Tone of voice\nKind, $& all.\n```\n## Fenced\n```\n### More\nYes.\n## End',
  ),
  ...[1, 2, 3, 4].map((level) => page(`Doc/L${level}`, `${level} @@Doc/L${level + 1}`)),
  page('Doc/Wide', '@@Doc/Wide '.repeat(500)),
  nodeAt('Shop', 'Space', { motto: 'Fresh' }),
]);

describe('skills', () => {
  it.each([
    [everywhere, 'alice/Skill/tidy'],
    [{ space: 'Shop', typePartition: 'Types' }, 'Shop/Deep/Down/Skill/Tidy'],
    [{ space: 'Other', typePartition: 'Types' }, 'Types/Order/tidy'],
    [{}, 'Skill/tidy'],
  ])('lets the earlier layer win, at any depth of a partition: %j', async (scope, winner) => {
    expect((await findSkill(mesh.admin, scope, 'TIDY'))?.path).toBe(winner);
    const listed = await listSkills(mesh.admin, scope);
    expect(listed.filter(({ id }) => /tidy/i.test(id)).map(({ path }) => path)).toEqual([winner]);
  });

  it("keeps the user's and the platform's layers flat", async () => {
    expect(await findSkill(mesh.admin, everywhere, 'nested')).toBeUndefined();
  });

  it('finds a skill through the context or its type, and not from another partition', async () => {
    expect(await findSkill(mesh.admin, { space: 'Shop' }, 'import')).toBeDefined();
    expect(await findSkill(mesh.admin, { space: 'Other', typePartition: 'Shop' }, 'import')).toBeDefined();
    expect(await findSkill(mesh.admin, { user: 'alice', space: 'Other' }, 'import')).toBeUndefined();
  });

  it.each([
    ['/import these\nrows', { skill: 'import', rest: 'these\nrows' }],
    [' /tidy ', { skill: 'tidy', rest: '' }],
    ['/Shop/Orders is empty', undefined],
    ['please /import', undefined],
  ])('reads the command in %j', (task, command) => {
    expect(parseSlashCommand(task)).toEqual(command);
  });

  it('gives load_skill the prose with its inclusions, and in place of the steps how to have them run', async () => {
    const context = { mesh: mesh.admin, surface: 'agent', baseUrl: '', contextPath: 'Shop' } as const;
    const load = (skillPath: string) => callTool(SKILL_TOOLS[0]!, { skillPath }, context);
    const { text } = await load('@Shop/Orders/Skill/import');
    expect(text).toMatch(/^Mind ## Tone of voice.*call RunPage with Shop\/Orders\/Skill\/import/s);
    expect(text).not.toContain('Done.');
    expect((await load('/quiet')).text).toBe('Body of Shop/Skill/quiet');
    expect(await load('Doc/Guide')).toMatchObject({ isError: true, text: expect.stringMatching(/^Not found:/) });
  });
});

describe('the system prompt', () => {
  const promptIn = async (scope: object, source = mesh.admin) =>
    systemPrompt(source, { agent: await resolveAgent(source, scope), scope });

  it('lists id, path and description of the mounted skills, and never a body', async () => {
    const prompt = await promptIn(everywhere);
    expect(prompt).toContain('- /import (Shop/Orders/Skill/import): Help for Shop/Orders/Skill/import');
    expect(prompt).not.toMatch(/Body of|quiet|There are more/);
  });

  it('is the same whatever the order of the rows', async () => {
    const reversed = withRowOrder(mesh.admin, (rows) => rows.toReversed());
    expect(await promptIn(everywhere, reversed)).toBe(await promptIn(everywhere));
  });

  it('lists 40 skills at most, and then says to search', async () => {
    await mesh.admin.createMany(Array.from({ length: 60 }, (_, index) => skill(`Many/Skill/s${index}`)));
    const prompt = await promptIn({ space: 'Many' });
    expect(prompt.match(/^- \//gm)).toHaveLength(40);
    expect(prompt).toContain("Search 'nodeType:Skill'");
  });

  it('keeps and reports a reference that leads nowhere', async () => {
    const agent = await resolveAgent(mesh.admin, {});
    expect(agent.instructions).toMatch(/^Be brief\. ## Tone.*@@Doc\/Gone$/s);
    expect(agent.warnings).toEqual([expect.stringContaining('Doc/Gone')]);
  });
});

describe('@@', () => {
  const included = (markdown: string) => include(mesh.admin, markdown, 'Doc/Guide');

  it('takes the section whose heading starts with the word, up to the next one', async () => {
    const { text } = await included('[@@Doc/Guide#tone] @Doc/Guide');
    expect(text).toBe('[## Tone of voice\nKind, $& all.\n```\n## Fenced\n```\n### More\nYes.] @Doc/Guide');
  });

  it('nests three levels deep', async () => {
    expect(await included('@@../L1')).toEqual({ text: '1 2 3 @@Doc/L4', unresolved: ['Doc/L4'] });
  });

  it('gives the JSON of a node with no body', async () => {
    expect(JSON.parse((await included('@@/Shop')).text)).toMatchObject({ content: { motto: 'Fresh' } });
  });

  it('takes what a prefix names, such as a schema', async () => {
    expect(JSON.parse((await included('@@NodeType/Skill/schema/')).text).properties).toHaveProperty('autoMount');
  });

  it("reads with the user's rights", async () => {
    const result = await include(mesh.store.as({ userId: 'alice' }), '@@Shop @@Doc/Guide#Nothing', 'alice');
    expect(result).toEqual({ text: '@@Shop @@Doc/Guide#Nothing', unresolved: ['Shop', 'Doc/Guide#Nothing'] });
  });

  it('stays bounded for a page that includes itself many times', async () => {
    const { text, unresolved } = await included('@@Doc/Wide');
    expect(text.length).toBeLessThan(1_000_000);
    expect(unresolved).toEqual(['Doc/Wide']);
  });
});
