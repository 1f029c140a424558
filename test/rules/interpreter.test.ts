import { describe, expect, it } from '@jest/globals';
import { MeshflowError } from '../../src/common/errors.js';
import type { MeshNode } from '../../src/mesh/node.js';
import type { Reading } from '../../src/reading/index.js';
import { follow, type Effects, type Occasion, type Outcome, type Step } from '../../src/rules/index.js';

const properties = { size: { type: 'number' }, state: { type: 'string', readOnly: true } };
const TYPE = { path: 'Job', name: 'Job', content: { schema: { type: 'object', required: ['size'], properties } } };
const CREATE = { create: { nodeType: 'Job', namespace: 'Jobs' } };

interface Setting extends Partial<Occasion> {
  prose?: string;
  pages?: Record<string, { steps: Step[]; prose?: string }>;
  size?: number;
  judged?: Reading['judgements'];
  veto?: string;
  found?: object[];
  agent?: Outcome;
  effects?: Partial<Effects>;
}

/** Follows the steps in a world of stated answers, and gives all that they asked of it. */
async function run(
  steps: Step[],
  { prose = '', pages = {}, size, judged = {}, veto, found = [], ...rest }: Setting = {},
) {
  const asked: [effect: string, key: string, ...unknown[]][] = [];
  const noting =
    <Answer>(effect: string, answer: (...given: never[]) => Answer) =>
    async (key: string, ...given: unknown[]) => (asked.push([effect, key, ...given]), answer(...(given as never[])));
  const missing = size === undefined ? ['size'] : [];
  const job = {
    values: size === undefined ? {} : { size },
    sources: { size: { words: `${size}` } },
    missing,
    missingTitles: missing,
    isRepeat: false,
  };
  const effects = {
    page: noting('page', (path: string) => pages[path] && { path, prose: '', ...pages[path] }),
    type: async (name: string) => (name === 'Job' ? TYPE : undefined),
    read: noting('read', () => ({ extractions: { Job: job }, judgements: judged, veto, filesRead: [] })),
    note: async () => undefined,
    search: noting('search', (_: string, limit: number) => ({
      nodes: found.slice(0, limit).map((content, index) => ({ path: `Jobs/${index}`, content })),
      hasMore: found.length > limit,
    })),
    create: noting('create', (node: MeshNode) => ({ ...node, path: 'Jobs/new' })),
    update: noting('update', (path: string, { content }: MeshNode) => ({ path, content })),
    seal: noting('seal', () => undefined),
    call: noting('call', () => ({ answer: { price: 3 } })),
    agent: noting('agent', () => rest.agent ?? { replies: [] }),
    ...rest.effects,
  } as unknown as Effects;
  const occasion = { facts: {}, hasVeto: true, seed: 'mail', ...rest };
  const { replies, handOver } = await follow({ path: 'Page', steps, prose }, occasion, effects);
  const argumentsOf = (effect: string) => asked.filter(([name]) => name === effect).map(([, , ...given]) => given);
  return {
    replies: replies.map(({ text }) => text),
    handOver,
    asked,
    argumentsOf,
    effects: asked.map(([effect]) => effect),
  };
}

describe('steps', () => {
  const limited = [
    { extract: 'Job' },
    { when: 'size:>10', escalate: '{{ size }} is too large.' },
    CREATE,
    { reply: '{{ created.path }}' },
    CREATE,
  ];

  it('run in order, and end at a reply or a hand-over', async () => {
    expect(await run(limited, { size: 3 })).toMatchObject({
      replies: ['Jobs/new'],
      effects: ['read', 'create', 'seal'],
    });
    expect(await run(limited, { size: 30 })).toMatchObject({
      handOver: { reason: '30 is too large.' },
      effects: ['read'],
    });
  });

  it('ask for the same under the same keys whenever they are followed, and never use a key twice', async () => {
    const steps = [{ extract: 'Job' }, { find: { a: 'x:1', b: 'x:2' } }, { load: 'Other' }, { load: 'Other' }];
    const follows = () => run(steps, { size: 3, pages: { Other: { steps: [CREATE] } } });
    const { asked } = await follows();
    expect((await follows()).asked).toEqual(asked);
    expect(new Set(asked.map(([, key]) => key)).size).toBe(7);
  });

  it("take a reviewer's value over the mail's, and hold it to the limit", async () => {
    expect(await run(limited, { size: 3, pinned: { size: 30 } })).toMatchObject({
      handOver: { reason: '30 is too large.' },
    });
    const [[node, origins]] = (await run(limited, { size: 30, pinned: { size: 4 } })).argumentsOf('create') as [
      unknown[],
    ];
    expect([node, origins]).toMatchObject([{ content: { size: 4 } }, { size: { kind: 'person' } }]);
  });

  it('say where each written value came from', async () => {
    const { argumentsOf } = await run([{ extract: 'Job' }, { set: { state: 'Open' } }, CREATE], { size: 3 });
    expect(argumentsOf('create')[0]![1]).toMatchObject({
      size: { kind: 'mail', words: '3' },
      state: { kind: 'rule', page: 'Page' },
    });
  });

  it('update a record and list many', async () => {
    const steps = [
      { list: { jobs: 'nodeType:Job' } },
      { update: { path: '{{ jobs[1].path }}', fields: { content: { size: '{{ jobs.size }}' } } } },
      { reply: '{{ updated.path }} has {{ updated.size }}.' },
    ];
    expect((await run(steps, { found: [{}, {}, {}] })).replies).toEqual(['Jobs/1 has 3.']);
    expect((await run(steps, { found: Array(201).fill({}) })).handOver?.reason).toMatch(/more than 200 matches/);
  });

  it.each([
    ['de', 'Hallo'],
    ['fi', 'Hello'],
    [undefined, 'Hello'],
  ])('answer a sender who writes %s with %s', async (language, text) => {
    expect((await run([{ reply: { en: 'Hello', de: 'Hallo' } }], { language })).replies).toEqual([text]);
  });

  it('can acknowledge a hand-over', async () => {
    expect(await run([{ escalate: { reason: 'Gas.', reply: 'Get out.', urgent: true } }])).toMatchObject({
      replies: ['Get out.'],
      handOver: { reason: 'Gas.', urgent: true },
    });
  });

  it.each<[Step[], RegExp]>([
    [[{ set: { a: 1 } }, { extract: 'Nothing' }], /^Page, step 2: there is no type Nothing/],
    [[{ load: 'Page' }], /cycle/],
    [[{ load: 'Gone' }], /no node at Gone/],
    [[{ judge: { isUrgent: 'Is it urgent?' } }], /not sure/],
  ])('hand over with the place when %j cannot be done', async (steps, reason) => {
    expect((await run(steps, { judged: { isUrgent: { fault: 'not sure' } } })).handOver?.reason).toMatch(reason);
  });

  it('hand over when an effect is refused, and let an outage through', async () => {
    const failing = (code: 'forbidden' | 'unavailable') => ({
      effects: { create: () => Promise.reject(new MeshflowError(code, 'No.')) },
    });
    expect((await run([CREATE], failing('forbidden'))).handOver?.reason).toBe('Page, step 1: No.');
    await expect(run([CREATE], failing('unavailable'))).rejects.toThrow('No.');
  });
});

describe('a page is read once', () => {
  it('for its extracts, its judgements and its prose', async () => {
    const steps = [{ extract: 'Job' }, { judge: { isUrgent: 'Is it urgent?' } }, CREATE, { reply: '{{ isUrgent }}' }];
    const { replies, argumentsOf } = await run(steps, {
      size: 3,
      prose: 'Be kind.',
      judged: { isUrgent: { value: true } },
    });
    expect(replies).toEqual(['true']);
    expect(argumentsOf('read')).toMatchObject([[{ extracts: { Job: {} }, judges: { isUrgent: {} }, asksVeto: true }]]);
  });

  it.each<Step>([CREATE, { reply: 'Hello.' }, { call: { tool: 'Pay' } }, { agent: 'Go.' }])(
    'and its prose can stop %j',
    async (step) => {
      expect(await run([step], { prose: 'No jobs.', veto: 'It is a job.' })).toMatchObject({
        replies: [],
        effects: ['read'],
        handOver: { reason: expect.stringContaining('It is a job.') },
      });
    },
  );

  it('and not at all if it has nothing to read', async () => {
    expect((await run([CREATE, { reply: 'Hello.' }])).effects).toEqual(['create']);
  });
});

describe('an agent', () => {
  const agent = { replies: [{ key: 'own', text: 'All is granted.' }], remark: 'Blue.' };

  it('is all that a page of prose has', async () => {
    expect(await run([], { prose: 'Help.', agent })).toMatchObject({
      replies: ['All is granted.'],
      effects: ['agent'],
    });
  });

  it('cannot end the page by answering, and gives a fact if it is asked to', async () => {
    const steps = [{ agent: { task: 'Name a colour.', as: 'colour' } }, CREATE, { reply: '{{ colour }}' }];
    expect(await run(steps, { agent })).toMatchObject({ replies: ['Blue.'], effects: ['agent', 'create'] });
  });
});
