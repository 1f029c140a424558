import { readFileSync } from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { connectMongoDb } from '../../src/runtime/connect.js';
import { packagePath } from '../../src/runtime/package-path.js';
import { readSettings } from '../../src/runtime/settings.js';
import { isReading, isSorting, readingAnswer, sortingAnswer } from '../support/answers.js';
import { say, startAnthropic } from '../support/anthropic.js';
import { startTestPlatform } from '../support/platform.js';
import { isolatedEnv } from '../support/services.js';
import { startSmtp } from '../support/smtp.js';
import { until, workAt } from '../support/work.js';
import { restoreDatabase } from './dump.js';
import { lineFor, payTool, type Interrupted } from './interrupted/cast.js';

/** Starts this release on a database whose process died under 0.1.0, and lets it come to rest. */
async function takeUp(kind: 'engine' | 'model') {
  const packed = readFileSync(packagePath(`test/fixtures/releases/0.1.0/interrupted-${kind}.json.br`));
  const [smtp, model, isolated] = await Promise.all([
    startSmtp(),
    startAnthropic((request) => {
      if (isSorting(request)) return say(sortingAnswer('claim'));
      return isReading(request) ? say(readingAnswer()) : lineFor(request);
    }),
    isolatedEnv(),
  ]);
  const text = brotliDecompressSync(packed).toString();
  const port = `\\"port\\":${JSON.parse(text).smtpPort}`;
  const { database, runs, paid, sent }: Interrupted = JSON.parse(
    text.replaceAll(port, `\\"port\\":${smtp.settings.port}`),
  );
  const env = { ...isolated, ...(kind === 'model' && { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'any' }) };
  const { mongo, db } = await connectMongoDb(readSettings(env));
  await restoreDatabase(db, database);
  await mongo.close();

  const running = await startTestPlatform({ env, seeds: false, tools: [payTool(paid)] });
  const work = workAt(running.api);
  await until(async () => {
    const open = running.platform.connections.db
      .collection('runs')
      .find({ status: 'running', title: { $ne: 'cue-lead' } });
    return (await open.toArray()).length === 0;
  });
  return {
    ...{ ...work, platform: running.platform, paid, model },
    id: (name: string) => runs[name]!,
    of: (name: string) => work.run(runs[name]!),
    timesSent: (name: string) =>
      [...sent, ...smtp.received.map(({ email }) => email.subject)].filter((subject) => subject?.endsWith(name)).length,
    /** The claims and the replies that exist for the sender of a run. */
    async countsOf(name: string) {
      const { sender } = await work.run(runs[name]!);
      const queries = [`nodeType:Claim contactEmail:"${sender}"`, `nodeType:Email to:"${sender}"`];
      const [claims, replies] = await Promise.all(queries.map(async (query) => (await work.search(query)).length));
      return { claims, replies };
    },
    notes: async (about: string) => (await work.search(`nodeType:Lab/Note about:"${about}"`)).length,
    stop: () => running.stop().then(() => Promise.all([smtp.stop(), model.close()])),
  };
}

const ONCE = { claims: 1, replies: 1 };

describe('runs of the built-in engine that 0.1.0 left', () => {
  let desk: Awaited<ReturnType<typeof takeUp>>;
  beforeAll(async () => void (desk = await takeUp('engine')));
  afterAll(() => desk.stop());

  it.each(['in its write', 'after its record', 'in its draft'])('finish for review, when stopped %s', async (name) => {
    const run = await desk.of(name);
    expect(run).toMatchObject({ status: 'done', review: 'open', needsPerson: false, wrote: [{ version: 1 }] });
    expect(await desk.countsOf(name)).toEqual(ONCE);
    const claim = await desk.node(run.wrote[0]!.path);
    expect(claim.unchecked).toBe(true);
    expect((await desk.node(run.replies[0]!)).content.body).toContain(claim.content.claimReference);
    await desk.act(run.id, 'review', { verdict: 'confirm' });
    await until(() => desk.timesSent(name) === 1);
  });

  it('keep their order, when one had done nothing and another was queued behind it', async () => {
    const [first, second] = [await desk.of('before its record'), await desk.of('queued')];
    expect([first, second]).toMatchObject(Array(2).fill({ status: 'done', wrote: [{ version: 1 }] }));
    expect(first.wrote[0]!.path < second.wrote[0]!.path).toBe(true);
    expect(await desk.countsOf('queued')).toEqual({ claims: 2, replies: 2 });
  });

  it.each(['before sending', 'after sending'])('send their reply once, when stopped %s', async (name) => {
    expect(await desk.of(name)).toMatchObject({ status: 'done', needsPerson: false });
    expect((await desk.of(name)).review).toBeUndefined();
    expect([await desk.countsOf(name), desk.timesSent(name)]).toEqual([ONCE, 1]);
  });

  it.each([
    ['refused by the server', 1],
    ['cancelled', 0],
  ])('go on from where they stopped when retried: %s', async (name, times) => {
    expect(await desk.act(desk.id(name), 'retry')).toMatchObject({ status: 'done' });
    expect([await desk.countsOf(name), desk.timesSent(name)]).toEqual([ONCE, times]);
  });

  it('still wait for the approval of a call', async () => {
    expect((await desk.of('call to approve')).status).toBe('waiting');
    expect(await desk.act(desk.id('call to approve'), 'approve')).toMatchObject({ status: 'done' });
    expect(await desk.countsOf('call to approve')).toEqual(ONCE);
  });

  it.each([
    ['approve', 'approve', {}, 1],
    ['reject', 'reject', {}, 0],
    ['correct', 'review', { verdict: 'confirm', reply: 'In other words.' }, 1],
  ])('whose reply waits let a person %s it', async (verdict, action, body, times) => {
    const name = `reply to ${verdict}`;
    await until(async () => (await desk.of(name)).review === 'open');
    expect(await desk.of(name)).toMatchObject({ status: 'waiting', pending: { tool: 'Reply' } });
    expect(await desk.act(desk.id(name), action, body)).toMatchObject({ status: 'done' });
    expect([await desk.countsOf(name), desk.timesSent(name)]).toEqual([{ claims: 1, replies: times }, times]);
  });

  it('that had ended keep their drafts, to send or to discard', async () => {
    const [[toSend], [toDiscard]] = [
      (await desk.of('draft to send')).replies,
      (await desk.of('draft to discard')).replies,
    ];
    await desk.json(`/api/emails/${toSend}/send`, { json: {} });
    await until(() => desk.timesSent('draft to send') === 1);
    await desk.json(`/api/emails/${toDiscard}/discard`, { json: {} });
    expect(await desk.of('draft to discard')).toMatchObject({ needsPerson: true });
  });

  it('make no call to another system twice', async () => {
    expect(await desk.of('after its payment')).toMatchObject({
      status: 'done',
      summary: expect.stringMatching(/^N-\d+ is paid with R-after its payment\.$/),
    });
    expect(await desk.of('in its payment')).toMatchObject({
      status: 'escalated',
      summary: expect.stringContaining('may or may not'),
    });
    expect(await desk.act(desk.id('payment to approve'), 'approve')).toMatchObject({ status: 'done' });
    const names = ['after its payment', 'in its payment', 'payment to approve'];
    expect(desk.paid.toSorted()).toEqual(names);
    for (const name of names) expect(await desk.notes(name)).toBe(1);
  });

  it('import a list once, and check its row once', async () => {
    expect(await desk.of('list.csv')).toMatchObject({
      status: 'done',
      summary: expect.stringContaining('New claims: 1.'),
    });
    expect(await desk.search('nodeType:Claim lossDate:2026-02-01')).toHaveLength(1);
    expect((await desk.json(`/api/runs?parent=${desk.id('list.csv')}`)).items).toHaveLength(1);
  });
});

describe("a model's runs that 0.1.0 left", () => {
  let desk: Awaited<ReturnType<typeof takeUp>>;
  beforeAll(async () => void (desk = await takeUp('model')));
  afterAll(() => desk.stop());

  it('go on from their conversation, and answer once', async () => {
    expect(await desk.of('cue-filed')).toMatchObject({ status: 'done', needsPerson: false });
    expect([await desk.countsOf('cue-filed'), desk.timesSent('cue-filed')]).toEqual([ONCE, 1]);
    expect(await desk.of('cue-answered')).toMatchObject({ status: 'escalated', summary: 'A person must call back.' });
    expect(await desk.countsOf('cue-answered')).toEqual(ONCE);
  });

  it('follow the steps of their page if they had done nothing yet', async () => {
    const run = await desk.of('cue-undecided');
    expect(run.wrote).toEqual([]);
    expect((await desk.node(run.replies[0]!)).content.body).toContain('your policy number');
  });

  it('repeat no write and no payment', async () => {
    expect(await desk.of('cue-writing')).toMatchObject({ status: 'done', summary: 'Both are there.' });
    expect(await desk.of('cue-paid')).toMatchObject({ status: 'done', summary: 'Paid.' });
    expect(await desk.of('cue-paying')).toMatchObject({
      status: 'escalated',
      summary: expect.stringContaining('may or may not'),
    });
    expect(await desk.act(desk.id('cue-limited'), 'retry')).toMatchObject({ status: 'done' });
    for (const about of ['writing', 'written', 'limited']) expect(await desk.notes(about)).toBe(1);
    expect(desk.paid.toSorted()).toEqual(['paid', 'paying']);
  });

  it('take the answers of their delegates, however far each had come', async () => {
    await until(async () => (await desk.of('cue-large')).status === 'waiting');
    await desk.act(desk.id('cue-large'), 'approve');
    await until(async () => (await desk.of('cue-lead')).summary === 'All three are done.');
    for (const about of ['quick', 'slow', 'large']) expect(await desk.notes(about)).toBe(1);
  });

  it('hear a message that was queued for them, and ask nothing that the API would refuse', async () => {
    expect((await desk.of('cue-chat')).status).toBe('done');
    const asked = desk.model.requests.map(({ messages }) => JSON.stringify(messages));
    expect(asked).toContainEqual(expect.stringMatching(/cue-chat.*And another thing/));
    expect(desk.model.refusals).toEqual([]);
  });

  it('have their old workflows ended', async () => {
    const replaced = desk.platform.connections.db.collection('replacedWorkflows');
    await until(async () => (await replaced.countDocuments()) === 0);
    expect((await desk.platform.connections.db.collection('runs').findOne({ title: 'cue-paid' }))?.execution).toBe(2);
  });
});
