// A mailbox on Dovecot: how soon new mail starts its run, a large message, and memory during a backlog.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { pino } from 'pino';
import type { EmailContent } from '../src/mail/index.js';
import { ADMIN, SYSTEM } from '../src/mesh/caller.js';
import { importFolder } from '../src/mesh/folder/index.js';
import type { Run } from '../src/runs/run-schema.js';
import { packagePath } from '../src/runtime/package-path.js';
import type { Platform } from '../src/runtime/platform.js';
import { readSettings } from '../src/runtime/settings.js';
import { startServerOnly } from '../src/runtime/start.js';
import { startWorker } from '../src/runtime/worker.js';
import { hasDovecot, IMAP_PASSWORD, startDovecot, type Dovecot } from '../test/support/dovecot.js';
import { bulkyLetter, letter } from '../test/support/letter.js';
import { median, timed } from './support/measure.js';
import { check, count, duration, note, section } from './support/report.js';
import { withServices } from './support/services.js';

const { values: flags } = parseArgs({
  strict: false,
  options: {
    arrivals: { type: 'string', default: '20' },
    backlog: { type: 'string', default: '10000' },
    megabytes: { type: 'string', default: '45' },
  },
});

const MEGABYTE = 1024 * 1024;
const MAX_START_MS = 2000;
const MAX_MEMORY_GROWTH = 1.2;

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc') as () => void;

function liveBytes(): number {
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

const megabytes = (bytes: number) => `${Math.round(bytes / MEGABYTE)} MB`;

async function until<Result>(find: () => Promise<Result | undefined | false>, everyMs = 20): Promise<Result> {
  for (;;) {
    const found = await find();
    if (found) return found;
    await sleep(everyMs);
  }
}

async function addMailbox({ store, mail }: Platform, dovecot: Dovecot, user: string) {
  const content = { address: `${user}@example.com`, imap: { ...dovecot.settings(user), since: 'all' } };
  const node = { id: user, namespace: 'Insurance/Mailbox', name: user, nodeType: 'Mailbox', content };
  const { path } = await store.as(ADMIN).create(node);
  return async () => {
    const health = (await mail.health(ADMIN)).find((mailbox) => mailbox.path === path)!;
    if (health.state === 'failing') throw new Error(health.problem);
    return health;
  };
}

const runTitled = ({ runs }: Platform, title: string): Promise<Run> =>
  until(async () => (await runs.list(ADMIN, { limit: 1 })).items.find((run) => run.title === title));

async function measureArrivals(platform: Platform, dovecot: Dovecot, arrivals: number): Promise<void> {
  const times = [];
  for (let n = 0; n < arrivals; n += 1) {
    await dovecot.deliver('live', [letter({ Subject: `Arrival ${n}` })]);
    const { ms, result: run } = await timed(() => runTitled(platform, `Arrival ${n}`));
    times.push(ms);
    await platform.runs.wait(ADMIN, run.id, 60);
  }
  const slowest = Math.max(...times);
  const figure = `median ${duration(median(times))}, slowest of ${arrivals} ${duration(slowest)} (at most 2 s)`;
  check('From delivery to the start of its run', figure, slowest <= MAX_START_MS);
}

async function measureLargeMessage(platform: Platform, dovecot: Dovecot, size: number): Promise<void> {
  await dovecot.deliver('live', [bulkyLetter(size, { Subject: 'Large' })]);
  const { ms, result: run } = await timed(async () =>
    platform.runs.wait(ADMIN, (await runTitled(platform, 'Large')).id, 120),
  );
  const email = run.email ? await platform.store.as(ADMIN).get<EmailContent>(run.email) : undefined;
  const stored = email?.content?.attachments[0]?.size ?? 0;
  const isHandled = (run.status === 'done' || run.status === 'escalated') && stored > size * MEGABYTE * 0.7;
  check(`A message of ${size} MB`, `${run.status} in ${duration(ms)}, with a file of ${megabytes(stored)}`, isHandled);
}

async function measureBacklog(platform: Platform, dovecot: Dovecot, size: number): Promise<void> {
  await dovecot.withClient('backlog', async (client) => {
    for (let n = 0; n < size; n += 1) {
      const body = `Message ${n}. ${'These words fill a message of the usual length. '.repeat(40)}`;
      await client.append('INBOX', letter({ From: `sender${n}@example.org`, Subject: `Backlog ${n}`, body }));
    }
  });
  const samples: number[] = [];
  const health = await addMailbox(platform, dovecot, 'backlog');
  const { ms } = await timed(() =>
    until(async () => {
      const { state, waiting } = await health();
      const tenths =
        state === 'watching' ? 10 : state === 'catching-up' ? Math.floor((10 * (size - waiting)) / size) : 0;
      if (tenths > samples.length) samples.push(...Array<number>(tenths - samples.length).fill(liveBytes()));
      return state === 'watching';
    }, 200),
  );
  const stored = await platform.connections.db.collection('mail_arrivals').countDocuments({ mailbox: /backlog$/ });
  const rate = `${Math.round(size / (ms / 1000))} a second`;
  check(`A backlog of ${count(size)} is stored`, `${count(stored)} in ${duration(ms)}, ${rate}`, stored === size);
  const [first = NaN, peak] = [samples[0], Math.max(...samples)];
  const figure = `${megabytes(peak)} / ${megabytes(first)} = ${(peak / first).toFixed(2)}x (at most ${MAX_MEMORY_GROWTH}x)`;
  check('Live memory: highest / after the first tenth', figure, peak / first <= MAX_MEMORY_GROWTH);
}

/** A server on a database and a task queue of its own. */
async function withServer(env: Record<string, string>, name: string, work: (platform: Platform) => Promise<void>) {
  const settings = readSettings({
    ...env,
    MESHFLOW_DATABASE: name,
    TEMPORAL_TASK_QUEUE: name,
    MESHFLOW_PORT: '0',
    MESHFLOW_ADMIN_TOKEN: crypto.randomUUID(),
    MESHFLOW_SECRET_IMAP: IMAP_PASSWORD,
  });
  const { platform, stop } = await startServerOnly({ settings, logger: pino({ level: 'error' }) });
  await importFolder(platform.store.as(SYSTEM), packagePath('seeds'))
    .then(() => work(platform))
    .finally(stop);
}

async function measure(env: Record<string, string>, dovecot: Dovecot): Promise<void> {
  // First and without a worker, so that nothing else in memory can hide its growth. Its runs start, and wait.
  await withServer(env, 'backlog', (platform) => measureBacklog(platform, dovecot, Number(flags.backlog)));
  await withServer(env, 'live', async (platform) => {
    const worker = await startWorker(platform);
    try {
      const health = await addMailbox(platform, dovecot, 'live');
      await until(async () => (await health()).state === 'watching');
      await measureArrivals(platform, dovecot, Number(flags.arrivals));
      await measureLargeMessage(platform, dovecot, Number(flags.megabytes));
    } finally {
      await worker.stop();
    }
  });
}

section('A mailbox on Dovecot');
if (hasDovecot) {
  const dovecot = await startDovecot();
  await withServices((env) => measure(env, dovecot)).finally(() => dovecot.stop());
} else {
  note('Skipped', 'install Dovecot 2.3 (dovecot-imapd) to measure this');
}
