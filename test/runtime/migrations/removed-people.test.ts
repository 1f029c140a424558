import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { pino } from 'pino';
import { sha256 } from '../../../src/common/hash.js';
import { Sessions } from '../../../src/http/auth/sessions.js';
import type { NodeInput } from '../../../src/mesh/node.js';
import { joinPath, pathKey } from '../../../src/mesh/paths.js';
import { nextMoment } from '../../../src/mesh/storage/clock.js';
import { openCollections } from '../../../src/mesh/storage/collections.js';
import { LiveStorage } from '../../../src/mesh/storage/live-storage.js';
import { createTokens } from '../../../src/mesh/tokens.js';
import { BuiltIns } from '../../../src/mesh/types/type-set.js';
import { placeNode, stamp } from '../../../src/mesh/storage/planned-change.js';
import { oneTimeLinks } from '../../../src/runtime/migrations/one-time-links.js';
import { removedPeople } from '../../../src/runtime/migrations/removed-people.js';
import { grant, node, page, pathsOf } from '../../mesh/fixtures.js';
import { openTestMesh, type TestMesh } from '../../support/mesh.js';

let mesh: TestMesh;
let storage: LiveStorage;
const context = () => ({ db: mesh.db, store: mesh.store, logger: pino({ level: 'silent' }) });

/** Stores nodes and deletes paths below today's rules, which refuse or complete what 0.1.0 did. */
async function write(...changes: (NodeInput<unknown> | string)[]): Promise<void> {
  for (const change of changes) {
    const path = typeof change === 'string' ? change : joinPath(change.namespace, change.id);
    const before = (await storage.get([pathKey(path)])).get(pathKey(path));
    const after = typeof change === 'string' ? undefined : placeNode(change as NodeInput, path);
    const moment = nextMoment();
    const writes = await stamp([{ before, after }], storage, { moment, changedBy: 'admin' });
    await storage.commit({ moment, writes, attachments: [] });
  }
  await sleep(2);
}

function token(raw: string, userId: string, isRevoked = false): NodeInput<unknown> {
  const content = { tokenHash: sha256(raw), userId, label: raw, createdAt: new Date().toISOString(), isRevoked };
  return node(`Admin/_Token/${sha256(raw).slice(0, 16)}`, 'ApiToken', content, { mainNode: userId });
}

const run = (id: string, userId: string) =>
  mesh.db
    .collection<{ _id: string }>('runs')
    .insertOne({ _id: id, caller: { userId }, createdAt: new Date() } as never);

beforeAll(async () => {
  mesh = await openTestMesh();
  const collections = await openCollections(mesh.db);
  storage = new LiveStorage({ client: mesh.db.client, collections, builtIns: new BuiltIns([]) });
  const users = ['stays', 'gone', 'twice', 'public', 'skill'];
  await write(node('Acme', 'Space'), node('Open', 'Space'), node('Own', 'Space'), grant('Open', 'Public', 'Viewer'));
  await write(token('early', 'later'));
  await write(...[...users, 'later'].map((id) => node(id, 'User')), page('twice/Diary'), page('Skill/Kept'));
  await write(...[...users, 'robot', 'lapsed'].map((id) => grant('Acme', id, 'Viewer')));
  await write(node('Acme/Crew/gone', 'GroupMembership', { member: 'Gone', groups: [{ group: 'Acme/Crew' }] }));
  await write(...[...users, 'robot', 'Acme'].map((id) => token(id, id)), token('lapsed', 'lapsed', true));
  await run('first', 'twice');
  await write('gone', 'twice/Diary', 'twice', page('twice/_Thread/old/late-answer'));
  await write(node('Twice', 'User'), grant('Own', 'twice', 'Viewer'));
  await write(token('second', 'Twice'));
  await run('second', 'Twice');
  await collections.tenancies.deleteMany({});

  // Once killed half-way, and once too often.
  const logger = { warn: (_fields: object, text: string) => expect(text).not.toMatch(/^Removed a person/) };
  await expect(removedPeople.run({ ...context(), logger } as never)).rejects.toThrow(/Removed a person/);
  await removedPeople.run(context());
  await removedPeople.run(context());
});
afterAll(() => mesh.close());

const callerOf = (raw: string) => createTokens({ store: mesh.store }).authenticate(raw);

async function spacesOf(raw: string): Promise<string[] | undefined> {
  const caller = await callerOf(raw);
  return caller && pathsOf(mesh.store.as(caller), 'nodeType:Space path:Acme|Open|Own sort:name');
}

it('leaves a person as they were, and gives an id with a working token its user', async () => {
  expect([await spacesOf('stays'), await spacesOf('robot')]).toEqual([
    ['Acme', 'Open'],
    ['Acme', 'Open'],
  ]);
  expect(await mesh.admin.get('robot')).toMatchObject({ nodeType: 'User' });
});

it.each(['gone', 'twice', 'early', 'Acme', 'public', 'skill'])('lets nobody in with the token %s', async (raw) => {
  expect(await callerOf(raw)).toBeUndefined();
});

it('ends the roles of removed people, of lapsed ids, and those meant for a person called public', async () => {
  expect((await pathsOf(mesh.admin, 'nodeType:AccessAssignment|GroupMembership')).sort()).toEqual([
    'Acme/_Access/robot_Access',
    'Acme/_Access/stays_Access',
    'Open/_Access/Public_Access',
    'Own/_Access/twice_Access',
  ]);
  expect(await mesh.admin.get('Skill/Kept')).toBeDefined();
});

it('leaves a namesake what is their own, and nothing else', async () => {
  const caller = (await callerOf('second'))!;
  expect(await spacesOf('second')).toEqual(['Open', 'Own']);
  expect(await mesh.store.as(caller).versions('twice/Diary')).toEqual([]);
  expect(await mesh.store.as(caller).get('twice/_Thread/old/late-answer')).toBeUndefined();
  const runs = await mesh.db.collection('runs').find().sort({ _id: 1 }).toArray();
  expect(runs.map((stored) => stored.caller)).toEqual([{ userId: 'twice' }, { userId: 'Twice', generation: 1 }]);
  expect(caller.generation).toBe(1);
});

it('keeps sessions, and ends the links that were stored among them', async () => {
  const pass = (kind: string) => ({
    _id: sha256(kind),
    kind,
    tokenHash: 'a',
    expiresAt: new Date(Date.now() + 60_000),
  });
  await mesh.db.collection<{ _id: string }>('sessions').insertMany([pass('link'), pass('session')]);
  await oneTimeLinks.run(context());
  const sessions = new Sessions(mesh.db);
  expect([await sessions.find('link'), await sessions.find('session')]).toMatchObject([undefined, { tokenHash: 'a' }]);
});
