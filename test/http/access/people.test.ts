import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { ADMIN } from '../../../src/mesh/caller.js';
import type { Run } from '../../../src/runs/run-schema.js';
import { privateChats } from '../../../src/runtime/migrations/private-chats.js';
import { apiAt, type Api } from '../../support/api-client.js';
import { until } from '../../support/work.js';
import { DEEP_SECRET, DRAFT_EDITS, grant, nodeAt, openWorld, taskToCall, type World } from './world.js';

const WAITS = taskToCall('Recycle', { path: 'Lab/First' });

let world: World;
beforeAll(async () => void (world = await openWorld()));
afterAll(() => world.stop());

const json = async (response: Promise<Response>) => (await response).json();
const ask = (api: Api, request: object, headers = {}): Promise<Run> =>
  json(api('/api/runs?wait=60', { json: { agentName: 'Tech', ...request }, headers }));
const statusesOf = (api: Api, { id }: Run) =>
  Promise.all(['', '/steps', '/events'].map(async (rest) => (await api(`/api/runs/${id}${rest}`)).status));
const listOf = async (api: Api) => (await api('/api/runs?limit=200')).text();
const openingOf = async ({ id }: Run) => (await world.platform.runs.steps(ADMIN, id))[0]?.text;

describe('a chat', () => {
  test("is private as a whole once it goes on, also to its first space's viewers", async () => {
    const { admin, viewer } = world.users;
    const first = await ask(admin, { task: 'About the lab.', contextPath: 'Lab' });
    expect(await statusesOf(viewer, first)).toEqual([200, 200, 200]);
    const task = `Dismiss Kim. ${taskToCall('delegate_to_agent', { agentName: 'Mail', task: 'Dismiss Kim kindly.' })}`;
    const second = await ask(admin, { task, contextPath: 'Vault', threadPath: first.thread });
    expect([...(await statusesOf(viewer, first)), ...(await statusesOf(viewer, second))]).toEqual(Array(6).fill(404));
    expect(await listOf(viewer)).not.toContain('Dismiss');
  });

  test('is private from its first message if it says so, and its user still sees it', async () => {
    const { editor, viewer } = world.users;
    const run = await ask(editor, { task: 'My own question.', contextPath: 'Lab', private: true });
    expect(await statusesOf(viewer, run)).toEqual([404, 404, 404]);
    expect(await listOf(editor)).toContain('My own question.');
  });

  test('is about the node of each message, or else of the one before, and about none if told so', async () => {
    const { admin } = world.users;
    const { thread: threadPath } = await ask(admin, { task: 'One.', contextPath: 'Lab' });
    await ask(admin, { task: 'Two.', contextPath: 'Vault', threadPath });
    expect(await openingOf(await ask(admin, { task: 'Three.', threadPath }))).toContain('The context is @/Vault.');
    expect(await openingOf(await ask(admin, { task: 'Four.', threadPath, contextPath: '' }))).not.toContain('context');
  });

  test('joins an open run only with a message about the same node', async () => {
    const { runs } = world.platform;
    const { id, thread: threadPath } = await ask(world.users.admin, { task: WAITS, contextPath: 'Lab' });
    const send = async (contextPath: string) =>
      (await runs.start(ADMIN, { task: 'This.', threadPath, contextPath })).id;
    expect(await send('Lab')).toBe(id);
    expect(await send('Vault')).not.toBe(id);
    expect((await world.users.viewer(`/api/runs/${id}`)).status).toBe(404);
  });

  test('cannot move on to a space where its user could not have begun one', async () => {
    const { viewer } = world.users;
    const { thread: threadPath } = await ask(viewer, { task: 'Hello.' });
    expect((await viewer('/api/runs', { json: { task: 'Go.', threadPath, contextPath: 'Lab' } })).status).toBe(403);
  });

  test('in a shared thread shows an answer only if all readers may read what it used', async () => {
    const { runs } = world.platform;
    async function shownAfterReading(path: string) {
      const request = { task: taskToCall('Get', { path }), agentName: 'Tech', namespacePath: 'Lab' };
      const { thread, summary } = await runs.wait(ADMIN, (await runs.start(ADMIN, request)).id, 60);
      const seen = await world.users.viewer(`/api/search?q=path:${thread} scope:subtree nodeType:Thread|ThreadMessage`);
      return { summary, seen: await seen.text() };
    }
    expect((await shownAfterReading('Lab/Hello')).seen).toContain('console.log');
    const { summary, seen } = await shownAfterReading('Vault/Second');
    expect(summary).toContain(DEEP_SECRET);
    expect(seen).toContain('Not shown here');
    expect(seen).not.toMatch(new RegExp(`${DEEP_SECRET}|Vault`));
  });

  test('that 0.1.0 stored becomes private, while a lone task and a shared thread stay as they were', async () => {
    const { admin, viewer } = world.users;
    const { platform } = world;
    const [chat, joined, task] = await Promise.all(
      [1, 2, 3].map(() => ask(admin, { task: 'Old.', contextPath: 'Lab' })),
    );
    const later = await ask(admin, { task: 'Later.', contextPath: 'Vault', threadPath: chat.thread });
    const shared = await ask(admin, { task: 'Shared.', threadPath: await world.sharedThread() });
    const runs = platform.connections.db.collection<{ _id: string }>('runs');
    await runs.updateMany({ thread: chat.thread }, { $set: { home: 'Lab', space: 'lab' } });
    await runs.updateOne({ _id: joined.id }, { $set: { inbox: [{ id: 'a', text: 'Later.' }] } });
    await runs.updateOne({ _id: task.id }, { $set: { inbox: [{ text: 'The note of a retry.' }] } });

    await privateChats.run({ ...platform, db: platform.connections.db });
    const seen = [chat, later, joined, task, shared].map(async ({ id }) => (await viewer(`/api/runs/${id}`)).status);
    expect(await Promise.all(seen)).toEqual([404, 404, 404, 200, 200]);
  });
});

test("a task that a run starts is hidden from the run's viewers if it could quote what they may not read", async () => {
  const { admin, viewer } = world.users;
  async function delegatedAfterReading(path: string): Promise<Run[]> {
    const task = [taskToCall('Get', { path }), taskToCall('Recycle', { path })];
    const run = await ask(admin, { task: task.join(' '), contextPath: 'Lab' });
    await world.platform.runs.start(ADMIN, { task: 'A quotation.', agentName: 'Mail', parentRunId: run.id });
    return (await json(viewer(`/api/runs?parent=${run.id}`))).items;
  }
  expect(await delegatedAfterReading('Lab/First')).toMatchObject([{ title: 'A quotation.' }]);
  expect(await delegatedAfterReading('Vault/Second')).toEqual([]);
});

describe('after a person is removed and a namesake is given the same role', () => {
  const KEY = { 'idempotency-key': 'first' };
  let old: Record<'chat' | 'waiting' | 'inLab' | 'aboutHome', Run>;
  let rehearsal: string;
  let namesake: Api;

  async function hire(): Promise<Api> {
    for (const node of [nodeAt('pat', 'User', {}), grant('Lab', 'pat', 'Admin')]) await world.mesh.create(node);
    return apiAt(world.url, (await world.issue('pat')).rawToken);
  }

  beforeAll(async () => {
    const pat = await hire();
    await world.mesh.create(nodeAt('pat/Diary', 'Markdown', { content: 'Dear diary' }));
    old = {
      chat: await ask(pat, { task: 'Confidential.' }, KEY),
      waiting: await ask(pat, { task: `Confidential. ${WAITS}`, contextPath: 'Lab', private: true }),
      inLab: await ask(pat, { task: taskToCall('Get', { path: '@/pat/Diary' }), contextPath: 'Lab' }),
      aboutHome: await ask(world.users.admin, { task: 'Confidential.', contextPath: 'pat' }),
    };
    expect([old.waiting.status, old.inLab.summary]).toEqual(['waiting', expect.stringContaining('Dear diary')]);
    rehearsal = (await json(pat('/api/rehearsals?wait=60', { json: { edits: DRAFT_EDITS, limit: 1 } }))).id;
    await pat('/api/nodes/Lab/Mailbox/side', {
      method: 'PUT',
      json: nodeAt('Lab/Mailbox/side', 'Mailbox', { address: 'side@lab.example' }),
    });
    await world.users.admin('/api/tools/Delete', { json: { paths: ['pat'] } });
    namesake = await hire();
  });

  test('the old runs, rehearsals and answers to repeated requests are not theirs', async () => {
    for (const run of [old.chat, old.waiting, old.aboutHome]) {
      expect(await statusesOf(namesake, run)).toEqual([404, 404, 404]);
    }
    expect(await listOf(namesake)).not.toContain('Confidential');
    expect(await (await namesake(`/api/runs/${old.inLab.id}/steps`)).text()).not.toContain('Dear diary');
    expect((await namesake(`/api/rehearsals/${rehearsal}`)).status).toBe(404);
    const again = await ask(namesake, { task: 'Confidential.' }, KEY);
    expect([again.status, again.id === old.chat.id]).toEqual(['done', false]);
  });

  test('the run that waited is cancelled, leaves nothing in the new home, and does nothing on a retry', async () => {
    const { admin } = world.users;
    const { id, thread } = old.waiting;
    await until(async () => (await json(admin(`/api/runs/${id}`))).status === 'cancelled');
    expect(await json(admin(`/api/runs/${id}/retry?wait=60`, { json: {} }))).toMatchObject({
      status: 'cancelled',
      summary: expect.stringContaining('was removed'),
    });
    expect(await world.mesh.get(`${thread}/${id}-answer`)).toBeUndefined();
  });

  test("the mailbox that the old one changed does not run on the namesake's rights", async () => {
    const body = 'From: a@example.com\r\nSubject: Hello\r\n\r\nHello.\r\n';
    const post = () => world.users.admin('/api/emails?mailbox=Lab/Mailbox/side', { body });
    expect(await json(post())).toMatchObject({ status: 403, detail: expect.stringContaining('save a change') });
    await namesake('/api/nodes/Lab/Mailbox/side', { method: 'PATCH', json: { description: 'Checked' } });
    expect((await post()).ok).toBe(true);
  });
});
