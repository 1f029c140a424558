import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ADMIN, type Caller } from '../../src/mesh/caller.js';
import type { SessionOptions } from '../../src/mesh/mesh.js';
import { openTestMesh, type TestMesh } from '../support/mesh.js';
import { createAll, node, pathsOf, refusal, type } from './fixtures.js';

const SENDER: Caller = { userId: 'S/Inbox', confinement: { space: 'S', sender: 'a@example.com', writes: ['Note'] } };

let mesh: TestMesh;

beforeAll(async () => {
  mesh = await openTestMesh({ builtInTypes: [{ id: 'Habit', content: {}, isResident: true }] });
  await createAll(mesh.admin, type('NodeType/Note', { shared: true, unique: ['code'] }));
  await createAll(mesh.admin, node('S/a', 'Note', { code: 'x' }), node('S/b', 'Note'), node('S/c', 'Note'));
  await createAll(mesh.admin, node('S/h1', 'Habit'), node('S/h2', 'Habit'));
});
afterAll(() => mesh.close());

describe.each<[string, Caller, () => SessionOptions]>([
  ['live', ADMIN, () => ({})],
  ['for a sender', SENDER, () => ({})],
  ['under pinned rules', ADMIN, () => ({ rulesAsOf: mesh.store.now() })],
  ['in a dry run', ADMIN, () => ({ dryRun: true })],
  ['in a view', ADMIN, () => ({ view: { id: 'view', asOf: mesh.store.now() } })],
])('a hidden node, %s,', (label, caller, options) => {
  it('is met by writes, and by no read', async () => {
    const session = mesh.store.as(caller, { ...options(), hidden: ['s/A', 'S/h1'] });
    await refusal(session.create(node('S/a', 'Note')), 'already_exists');
    await refusal(session.create(node('S/d', 'Note', { code: 'x' })), 'already_exists');
    const { after } = await session.update(node('S/a', 'Note', { code: 'x', label }));
    expect(after?.content).toEqual({ code: 'x', label });

    expect([await session.get('S/a'), (await session.get('S/b'))?.id]).toEqual([undefined, 'b']);
    expect((await session.search('nodeType:Note', { limit: 1 })).items).toMatchObject([{ id: 'b' }]);
    expect(await pathsOf(session, 'code:x')).toEqual([]);
    expect(await pathsOf(session, '[S/a, S/c]')).toEqual(['S/c']);
    expect(await pathsOf(session, 'nodeType:Habit')).toEqual(['S/h2']);
  });
});
