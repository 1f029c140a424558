import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { parse } from 'yaml';
import type { MeshflowError } from '../../src/common/errors.js';
import { prefixOf } from '../../src/mcp/outside/offers.js';
import { ADMIN, SYSTEM } from '../../src/mesh/caller.js';
import { importFolder } from '../../src/mesh/folder/index.js';
import type { ViewEdit, Mesh } from '../../src/mesh/mesh.js';
import { idOf, parentOf } from '../../src/mesh/paths.js';
import { knowingTools } from '../../src/rules/check.js';
import { PLATFORM_TYPES } from '../../src/runtime/platform.js';
import { openTestMesh, type TestMesh } from '../support/mesh.js';

let mesh: TestMesh;

const node = (path: string, nodeType: string, content?: object) => ({
  id: idOf(path),
  namespace: parentOf(path) || undefined,
  name: idOf(path),
  nodeType,
  content,
});
const page = (path: string, steps: unknown) => node(path, 'Instructions', { steps });
const text = { type: 'string' };
const ORDER = {
  schema: {
    type: 'object',
    properties: { amount: { type: 'number' }, day: text, status: { ...text, readOnly: true } },
  },
  schemas: { Parcel: { type: 'object', properties: { weight: { type: 'number' } } } },
};

beforeAll(async () => {
  const tools = { names: ['Get', 'Patch', 'Reply', 'ImportRecords'], prefixOf };
  mesh = await openTestMesh({ builtInTypes: knowingTools(PLATFORM_TYPES, tools) });
  const results = await mesh.admin.load([
    node('S', 'Space'),
    node('Vault', 'Space'),
    node('NodeType/Order', 'NodeType', ORDER),
    node('S/First', 'Order', { amount: 1 }),
    node('S/Clerk', 'Agent', {}),
    node('S/crm', 'McpServer', { enabled: false }),
    page('S/Desk', [{ set: { desk: 'A' } }]),
    page('Vault/Secret', [{ set: { code: 1 } }]),
  ]);
  expect(results.filter(({ outcome }) => outcome !== 'created')).toEqual([]);
});
afterAll(() => mesh.close());

async function linesOf(work: Promise<unknown>): Promise<string[]> {
  return work.then(
    () => [],
    (error: MeshflowError) => error.message.split('\n'),
  );
}
const faults = (steps: unknown, as: Mesh = mesh.store.as(ADMIN, { dryRun: true })) =>
  linesOf(as.create(page('S/New', steps)));
const afterExtract = (yaml: string) => faults([{ extract: 'Order' }, ...parse(yaml, { logLevel: 'error' })]);

describe('saving a page', () => {
  it.each([
    ['- shout: x', /unknown step 'shout'/],
    ['- fnd: { a: "b:1" }\n- reply: "{{ a }}"', /unknown step 'fnd'. Did you mean 'find'/],
    ['- when: amount:1', /a step does exactly one of/],
    ['- { reply: a, escalate: b }', /a step does exactly one of/],
    ['- extract:Order', /a name, a colon, a space and a value/],
    ['- create: { nodeType: Order }', /create.namespace: it is missing/],
    ['- reply: "{{ amount | nosuch }}"', /bad template in reply.*nosuch/],
    ['- set: { a: { b: "{% if x %}" } }', /bad template in set/],
    [`- reply: '{% include "package.json" %}'`, /bad template in reply.*include/],
    ['- { when: "(amount:1", reply: x }', /bad query in when/],
    ['- find: { x: "a:„b c“" }', /a query has curly quotes/],
    ['- list: { x: "a:{{ amount }} OR" }', /bad query in list.x/],
    ['- reply: {{ amount }}', /reply has a template without quotes.*Write "{{ amount }}"/],
    ['- set: { a: {{ day }} }', /set.a has a template without quotes/],
    ['- extract: Ordr\n- reply: "{{ any }}"', /extract: there is no type 'Ordr'. Did you mean 'Order'/],
    ['- extract: Parcl', /Did you mean 'Parcel'/],
    ['- create: { nodeType: Parcel, namespace: S }', /create: there is no type 'Parcel'/],
    ['- list: { all: "nodeType:(Order OR Bill)" }', /list.all: there is no type 'Bill'/],
    ['- call: { tool: Pach }', /no tool 'Pach'. Did you mean 'Patch'/],
    ['- call: { tool: crn__find }', /no outside server 'crn'.*Did you mean 'crm'/],
    ['- load: S/Dsk', /no page at S\/Dsk. Did you mean 'S\/Desk'/],
    ['- load: "@s/new"', /cycle \(S\/New → s\/new\)/],
    ['- agent: { task: Go, agent: S/Desk }', /no agent 'S\/Desk'/],
    ['- update: { path: S/Gone, fields: { name: x } }', /no node at S\/Gone/],
    ['- update: { path: S/First, fields: { status: x } }', /Put 'status' inside content/],
    ['- update: { path: S/First, fields: { content: { staus: x } } }', /no field 'staus'. Did you mean 'status'/],
    ['- reply: "{{ amout }}"', /sets the fact 'amout'. Did you mean 'amount'/],
    ['- reply: { en: Hello, de: "{{ Amount }}" }', /sets the fact 'Amount'/],
    ['- reply: "{% for x in rows %}{{ x }}{% endfor %}"', /sets the fact 'rows'/],
    ['- { when: "status:Open", reply: x }', /'status'. It is readOnly/],
    ['- { when: "{% if day %}late.by:1{% endif %}", reply: x }', /sets the fact 'late'/],
    ['- reply: "{{ created.path }}"\n- create: { nodeType: Order, namespace: S }', /sets the fact 'created'/],
  ])('refuses %s, once', async (yaml, message) => {
    expect(await afterExtract(yaml)).toEqual([
      expect.stringMatching(new RegExp(`^S/New, step 2: .*${message.source}`)),
    ]);
  });

  it.each([
    ['amount > 3000', 'Write amount:>3000'],
    ['amount>3000', 'Write amount:>3000'],
    ['amount: >3000', 'Write amount:>3000'],
    ['amount:> 3000', 'Write amount:>3000'],
    ['day:* amount >= {{ amount }}', 'Write amount:>={{…}}'],
    ['day = "a b"', 'Write day:"a b"'],
    ['day != x', 'Write -day:x'],
    ['day:!=x', 'Write -day:x'],
    ['amount:=>3', 'Write amount:>=3'],
    ['NOT day:x', 'write a minus'],
    ['day:x && amount:1', 'Write AND'],
    ['day: x', 'Write day:x'],
    ['amount', 'Write amount:true'],
    ['amount:>5,000', 'digits alone'],
    ['amount:>5.000', 'digits alone'],
    ['amount:>€5000', 'digits alone'],
    ['amount:1,000..2000', 'digits alone'],
    ['amount:>5 000', 'ends at the space'],
    ['amount:100..', 'needs both ends'],
    ['day:>01.05.2031', 'like 2031-05-01'],
    ['day:5/1/2031', 'like 2031-05-01'],
    ['day:<"1 May 2031"', 'like 2031-05-01'],
    ['day:<2031-02-30', 'like 2031-05-01'],
    ['day:<today', '{{ now }}'],
    ['{{ amount > 3000 }}', 'a condition is a query'],
  ])('refuses the condition %s', async (when, remedy) => {
    expect(await faults([{ extract: 'Order' }, { when, reply: 'x' }])).toEqual([expect.stringContaining(remedy)]);
  });

  it.each([
    '- { when: "AMOUNT:>=3000.5 -day:2031-05-01..2031-06-01 (day: OR missing:*) amount: -day:", reply: x }',
    `- { when: 'day:("a > b" OR "1,000") "x = y" day:"01.05.2031" day:>10:30 refund', reply: x }`,
    '- { when: "day:{% if amount > 3 %}a{% else %}b{% endif %} amount: {% if day %}day:x{% endif %}", reply: x }',
    '- { when: "email.from:*@a.example case: party: payload.x:1 day:<{{ now }}", reply: "{{ before }}{{ missed }}" }',
    '- reply: "{% assign a = 1 %}{% capture b %}{{ a }}{% endcapture %}{% for c in missing %}{{ b }}{{ c }}{{ forloop.index }}{% endfor %}"',
    '- set: { a: 1, b: "{{ a }}" }\n- judge: { c: Is it? }\n- agent: { task: Go, agent: Clerk, as: d }\n- reply: "{{ b }}{{ c }}{{ d }}"',
    '- extract: Parcel\n- load: S/Desk\n- load: S/Desk\n- reply: "{{ weight }} {{ desk }}"',
    '- load: "Nowhere/{{ day }}"\n- reply: "{{ anything }}"',
    '- call: { tool: crm__find, as: a }\n- call: { tool: "{{ a }}" }\n- find: { b: "nodeType:{{ a }} nodeType:*/X" }',
    '- update: { path: "{{ record.path }}", fields: { content: { any: 1 } } }\n- reply: "{{ updated.path }}"',
  ])('accepts %s', async (yaml) => {
    expect(await afterExtract(yaml)).toEqual([]);
  });

  it('knows the type of a found record, and what the pages behind a templated load set', async () => {
    const yaml = `
      - find: { old: "nodeType:Order" }
      - update: { path: "{{ old.path }}", fields: { content: { colour: red } } }
      - load: "S/D{{ day }}"
      - reply: "{{ desk }} {{ code }}"`;
    expect(await afterExtract(yaml)).toEqual([
      expect.stringMatching(/step 3: .*no field 'colour'/),
      expect.stringMatching(/step 5: .*'code'/),
    ]);
  });

  it('names every fault at once, each with its place', async () => {
    const steps = [{ extract: 'Order' }, { shout: 'x' }, { when: 'amount > 1', reply: '{{ x }}' }, { load: 'S/Gone' }];
    await expect(mesh.admin.create(page('S/Many', steps))).rejects.toMatchObject({
      code: 'schema_mismatch',
      message: expect.stringMatching(/^.*step 2: .*\n.*step 3: .*\n.*step 3: .*\n.*step 4: .*$/),
      details: { place: 'steps[1]', faults: [1, 2, 2, 3].map((index) => ({ place: `steps[${index}]` })) },
    });
  });

  it('lets a page rely on a loader to come, and holds it to that loader once it is there', async () => {
    const steps = [{ extract: 'Parcel' }, { when: 'amount:>1 weight:>2', set: { big: '{{ route }}' } }];
    await mesh.admin.create(page('S/Lines/Heavy', steps));
    const loader = [{ extract: 'Order' }, { set: { route: 1 } }, { load: 'S/Lines/{{ day }}' }, { reply: '{{ big }}' }];
    await mesh.admin.create(page('S/Router', loader));
    const add = (step: object) => linesOf(mesh.admin.patch('S/Lines/Heavy', { content: { steps: [...steps, step] } }));
    expect(await add({ reply: '{{ day }}' })).toEqual([]);
    expect(await add({ reply: '{{ rout }}' })).toEqual([expect.stringContaining("Did you mean 'route'")]);
  });

  it('counts the facts of a page whose load is all template, as it may load any page', async () => {
    const steps = [{ extract: 'Order' }, { reply: '{{ team }}' }];
    expect(await faults(steps)).toEqual([expect.stringContaining("the fact 'team'")]);
    await mesh.admin.create(page('S/Any', [{ set: { team: 'A' } }, { load: '{{ arguments }}' }]));
    expect(await faults(steps)).toEqual([]);
    await mesh.admin.delete('S/Any');
  });

  it('shows the chain of a cycle through other pages', async () => {
    await mesh.admin.load([page('S/B', [{ load: 'S/C' }]), page('S/C', [{ load: 'S/New' }])]);
    expect(await faults([{ load: 'S/B' }])).toEqual([expect.stringContaining('S/New → S/B → S/C → S/New')]);
    await mesh.admin.delete('S/C');
  });

  it('does not refuse a change that leaves the stored steps alone', async () => {
    await mesh.admin.load([page('S/Old', [{ when: 'a > 1', load: 'S/Gone' }])]);
    expect(await linesOf(mesh.admin.patch('S/Old', { content: { content: 'Be kind.' } }))).toEqual([]);
    expect(await linesOf(mesh.admin.patch('S/Old', { content: { steps: [{ load: 'S/Gone' }] } }))).toHaveLength(1);
  });

  it('tells nothing of what the caller may not read, and lets them edit a page that loads it', async () => {
    const grant = { accessObject: 'ed', roles: [{ role: 'Editor' }] };
    await mesh.admin.create(node('ed', 'User'));
    await mesh.admin.create(node('S/_Access/ed', 'AccessAssignment', grant));
    await mesh.admin.create(page('S/Uses', [{ load: 'Vault/Secret' }]));
    const ed = mesh.store.as({ userId: 'ed' });
    for (const load of ['Vault/Secret', 'Vault/Secrat']) {
      expect(await faults([{ load }], ed)).toEqual([
        `S/New, step 1: load: there is no page at ${load}. Save that page first.`,
      ]);
    }
    const steps = [{ load: 'Vault/Secret' }, { reply: '{{ code }}' }];
    expect(await linesOf(ed.patch('S/Uses', { content: { steps } }))).toEqual([]);
  });
});

describe('drafts', () => {
  const lay = (edits: ViewEdit[], author = ADMIN) =>
    linesOf(mesh.store.openView({ id: randomUUID(), asOf: mesh.store.now() }, edits, author));
  const draft = (path: string, steps: unknown) => ({ path, fields: page(path, steps) });

  it('are checked together, in any order', async () => {
    const edits = [
      {
        path: 'S/Desk',
        fields: { content: { steps: [{ extract: 'S/Kind' }, { load: 'S/Later' }, { reply: '{{ z }}' }] } },
      },
      draft('S/Later', [{ set: { z: '{{ amount }}' } }]),
      { path: 'S/Kind', fields: node('S/Kind', 'NodeType', ORDER) },
    ];
    expect(await lay(edits)).toEqual([]);
  });

  it('are refused with the faults of all their pages, unless the platform lays them', async () => {
    const edits = [draft('S/One', [{ load: 'S/Gone' }]), draft('S/Two', [{ extract: 'Gone' }])];
    expect(await lay(edits)).toEqual([
      expect.stringMatching(/^S\/One, step 1/),
      expect.stringMatching(/^S\/Two, step 1/),
    ]);
    expect(await lay(edits, SYSTEM)).toEqual([]);
  });
});

it('finds no fault in the examples, together or one at a time', async () => {
  const { warnings } = await importFolder(mesh.store.as(SYSTEM), 'seeds');
  expect(warnings.filter((warning) => /, steps?\b|instructions:/.test(warning))).toEqual([]);
  const { items } = await mesh.admin.search<{ steps: object[] }>('nodeType:Instructions|Skill steps:* -path:S/*');
  expect(items.length).toBeGreaterThan(10);
  for (const { path, content } of items) {
    const steps = [...content!.steps, { reply: 'Done.' }];
    expect(await linesOf(mesh.admin.patch(path, { content: { steps } }))).toEqual([]);
  }
});
