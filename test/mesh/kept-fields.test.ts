import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { JsonObject } from '../../src/common/json.js';
import type { Confinement } from '../../src/mesh/caller.js';
import type { Mesh } from '../../src/mesh/mesh.js';
import { openTestMesh, type TestMesh } from '../support/mesh.js';
import { createAll, node, refusal, type } from './fixtures.js';

const [ANN, BOB] = ['ann@example.com', 'bob@example.com'];
const FIXED = { readOnly: true };
const JOB = {
  owners: ['from', 'holder'],
  defaultValues: { status: 'Open' },
  schemas: { Line: { properties: { text: {}, paid: { ...FIXED, default: false } } } },
  schema: {
    additionalProperties: true,
    $defs: { 'a/b': FIXED, anchored: { $anchor: 'fixed', ...FIXED } },
    properties: {
      from: { type: 'string', ...FIXED },
      holder: { type: 'string' },
      status: FIXED,
      audit: { additionalProperties: true, properties: { by: FIXED } },
      lines: { type: 'array', items: { $ref: 'Line' } },
      pair: { prefixItems: [{}, FIXED] },
      votes: { additionalProperties: { $ref: '#/$defs/Line' } },
      either: { anyOf: [{ type: 'null' }, { properties: { ok: FIXED } }] },
      escaped: { $ref: '#/$defs/a~1b' },
      anchored: { $ref: '#fixed' },
      child: { $ref: '#' },
    },
    patternProperties: { '^x-': FIXED },
    allOf: [{ properties: { grade: FIXED } }],
  },
};

let mesh: TestMesh;
let model: Mesh;
let step: Mesh;
let jobs = 0;

function session(isStep: boolean, limits: Partial<Confinement> = {}): Mesh {
  const confinement = { space: 'S', sender: ANN, writes: ['Job', 'Ticket', 'Team'], ...limits };
  return mesh.store.as({ userId: 'S/Inbox', confinement }, { isStep });
}
const job = (content: object = {}) => node(`S/Jobs/j${++jobs}`, 'Job', content);
const ticket = (content: object = {}) => ({ namespace: 'S', name: 't', nodeType: 'Ticket', content });
const contentAt = async (path: string) => (await mesh.admin.get(path))?.content;
const refused = (write: Promise<unknown>, field: string): Promise<void> =>
  expect(write).rejects.toMatchObject({
    code: 'forbidden',
    details: { fields: [field] },
    message: expect.stringMatching(new RegExp(`${field}.*RunPage`)),
  });

beforeAll(async () => {
  mesh = await openTestMesh();
  [model, step] = [session(false), session(true)];
  const numbering = { field: 'ref', pattern: 'T-{number}' };
  await createAll(
    mesh.admin,
    type('NodeType/Job', JOB),
    type('NodeType/Ticket', { numbering, schema: { properties: { ref: FIXED } } }),
    type('NodeType/Team', { owners: ['members'], schema: { properties: { members: { type: 'array' } } } }),
  );
});
afterAll(() => mesh.close());

describe.each<[string, JsonObject]>([
  ['status', { status: 'Approved' }],
  ['audit.by', { audit: { by: 'me' } }],
  ['lines.1.paid', { lines: [{ text: 'a' }, { paid: true }] }],
  ['pair.1', { pair: [1, 2] }],
  ['votes.any.paid', { votes: { any: { paid: true } } }],
  ['either.ok', { either: { ok: true } }],
  ['escaped', { escaped: 1 }],
  ['anchored', { anchored: 1 }],
  ['child.child.status', { child: { child: { status: 'Approved' } } }],
  ['x-rank', { 'x-rank': 1 }],
  ['grade', { grade: 1 }],
  ['holder', { holder: BOB }],
  // A search would take these for the field.
  ['STATUS', { STATUS: 'Approved' }],
  ['audit.by', { 'audit.by': 'me' }],
  ['audit.0.by', { audit: [{ by: 'me' }] }],
])('in work for a sender, %s', (field, content) => {
  it('is set by no write but that of a step', async () => {
    await refused(model.create(job(content)), field);
    expect(await model.createMany([job(content)])).toMatchObject([{ code: 'forbidden' }]);
    const own = await model.create(job());
    const changed = { ...own, content: { ...(own.content as object), ...content } };
    await refused(model.patch(own.path, { content }), field);
    await refused(model.update(changed), field);
    await refused(
      model.edit(own.path, () => changed),
      field,
    );
    await refused(session(false, { seesAllOwners: true }).patch(own.path, { content }), field);
    expect(await contentAt(own.path)).toEqual({ status: 'Open', from: ANN });

    expect((await step.patch(own.path, { content })).after?.content).toEqual(changed.content);
    expect((await step.create(job(content))).content).toEqual(changed.content);
    expect((await mesh.admin.create(job(content))).content).toMatchObject(content);
  });

  it('may be sent back as it is, but is neither removed nor copied', async () => {
    const made = await step.create(job(content));
    const { after } = await model.update({ ...made, content: { ...(made.content as object), note: 'x' } });
    expect(after?.content).toMatchObject({ ...content, note: 'x' });
    const removal = Object.fromEntries(Object.keys(content).map((key) => [key, null]));
    await refused(model.patch(made.path, { content: removal }), field);
    await refused(model.copy(made.path, 'S/Copies'), field);

    await model.create(node(`S/Blank/${made.id}`, 'Job', {}));
    await refused(model.copy(`S/Blank/${made.id}`, 'S/Jobs', { force: true }), field);
    expect(await step.copy(made.path, 'S/Copies')).toBe(1);
  });
});

describe('a default', () => {
  it('is no change in a new record or a new item, but cannot replace a stored value', async () => {
    const { path } = await model.create(job({ status: 'Open', lines: [{ paid: false }] }));
    await step.patch(path, { content: { status: 'Done', lines: [{ paid: true }] } });
    await model.patch(path, { content: { lines: [{ paid: true }, { paid: false }] } });
    await refused(model.patch(path, { content: { status: 'Open' } }), 'status');
    await refused(model.patch(path, { content: { lines: [{ paid: false }, { paid: false }] } }), 'lines.0.paid');
  });

  it('or a number is given by the mesh, not by the model', async () => {
    expect((await model.create(ticket())).content).toEqual({ ref: 'T-0001' });
    await refused(model.create(ticket({ ref: 'T-0009' })), 'ref');
  });
});

describe('no value is dropped:', () => {
  it('the first owner is the sender, and another address is refused, also from a step', async () => {
    for (const writer of [model, step]) {
      await expect(writer.create(job({ from: BOB }))).rejects.toThrow(/from can hold no other address/);
      const { path, content } = await writer.create(job({ from: ANN.toUpperCase(), holder: ANN }));
      expect(content).toMatchObject({ from: ANN, holder: ANN });
      await refusal(writer.patch(path, { content: { from: BOB } }), 'forbidden');
    }
  });

  it('a step adds to a list of owners, and a model is refused', async () => {
    const team = node('S/team', 'Team', { members: [BOB] });
    await refusal(model.create(team), 'forbidden');
    expect((await step.create(team)).content).toEqual({ members: [ANN, BOB] });
  });

  it('a number does not take the place of what was given', async () => {
    await expect(mesh.admin.create(ticket({ ref: ['mine'] }))).rejects.toThrow(/content.ref must be text/);
  });

  it.each([Infinity, NaN, 1n, new Set([1]), new Map([[1, 2]])])('%p is refused', async (value) => {
    await expect(mesh.admin.create(job({ deep: { value } }))).rejects.toThrow(/'value' .* JSON cannot hold/);
  });
});
