// A trial of old mail: what it leaves behind, whether it shows progress, and what it costs live mail.
import { setTimeout as sleep } from 'node:timers/promises';
import { MongoClient, type Db } from 'mongodb';
import { sha256 } from '../src/common/hash.js';
import { piecesOf } from '../src/common/mbox.js';
import type { Trial } from '../src/learning/trials/reports.js';
import { MAX_MESSAGE_BYTES } from '../src/mail/email.js';
import { mboxOf } from '../test/learning/old-mail.js';
import { apiAt } from '../test/support/api-client.js';
import { until, workAt } from '../test/support/work.js';
import { MAILBOX } from './runs/desk.js';
import { withMeshflow, type Meshflow } from './runs/meshflow.js';
import { withModel } from './runs/model.js';
import { mailOf, ROUTINE } from './runs/script.js';
import { timed } from './support/measure.js';
import { check, compare, count, duration, note, section } from './support/report.js';
import { withServices } from './support/services.js';
import { readSizes } from './support/sizes.js';

const { mails, rounds, live } = readSizes({ mails: 1000, rounds: 6, live: 20 });

const MESH = ['nodes', 'versions', 'files', 'blobs.files', 'blobs.chunks', 'counters', 'operations', 'viewCommits'];
const MAIL = ['mail_arrivals', 'mail_dispatches', 'mail_sent_by_hand'];
/** Long enough for a trial to take it for a lull, and uneven, so that it does not fall into step with one. */
const gapMs = (index: number) => 700 + ((index * 137) % 400);

async function stateOf(db: Db): Promise<string> {
  const all = [...MESH, ...MAIL].map((name) => db.collection(name).find().sort({ _id: 1 }).toArray());
  return sha256(JSON.stringify([await Promise.all(all), await db.collection('runs').distinct('_id')]));
}

async function measure({ url, env, handle }: Meshflow, db: Db): Promise<void> {
  const { json } = workAt(apiAt(url, env.MESHFLOW_ADMIN_TOKEN));
  const archive = mboxOf(Array.from({ length: mails }, (_, index) => ({ raw: mailOf(ROUTINE.mail(index)) })));
  const create = async () =>
    `/api/trials/${(await json('/api/trials', { json: { mailbox: MAILBOX, limit: mails } })).id}`;
  async function upload(to: string, goesOn = () => true) {
    for await (const { bytes } of piecesOf([archive], MAX_MESSAGE_BYTES))
      if (goesOn()) await json(`${to}/files`, { body: bytes });
  }
  const trial = await create();
  const start = (): Promise<Trial> => json(`${trial}/start`, { json: { budgetUsd: 10_000 } });

  const before = await stateOf(db);
  const uploaded = await timed(() => upload(trial));
  const seen = new Set<number>();
  const { ms, result: report } = await timed(async () => {
    let now = await start();
    for (; now.status === 'running'; now = await json(`${trial}?wait=1`)) seen.add(now.tried);
    return now;
  });
  section(`A trial of ${count(mails)} mails`);
  note('Upload, and the trial', `${duration(uploaded.ms)}, ${duration(ms)}`);
  check('Handled', `${report.counts.handled} of ${mails}`, report.counts.handled === mails);
  const isSame = (await stateOf(db)) === before;
  check('The mesh, mail records and runs afterwards', isSame ? 'the same' : 'changed', isSame);
  const rises = [...seen].every((tried, index, all) => tried > (all[index - 1] ?? -1));
  check('Progress', `${seen.size} rising figures`, rises && seen.size > 2);

  async function liveMs(hasGaps: boolean): Promise<number> {
    let sum = 0;
    for (let index = 0; index < live; index++) {
      if (hasGaps) await sleep(gapMs(index));
      sum += (await timed(() => handle(ROUTINE.mail(index)))).ms;
    }
    return sum / live / rounds;
  }
  let triedBeside = 0;
  async function besideTrial(hasGaps: boolean): Promise<number> {
    await start();
    const { tried } = await until(async () => ((now: Trial) => now.tried > 0 && now)(await json(trial)) || undefined);
    const mean = await liveMs(hasGaps);
    const after: Trial = await json(trial);
    if (after.status !== 'running') throw new Error('The trial ended before the live mail did. Give it more --mails.');
    triedBeside += after.tried - tried;
    await json(`${trial}/stop`, { json: {} });
    await json(`${trial}?wait=60`);
    return mean;
  }
  async function besideUpload(): Promise<number> {
    let isOver = false;
    const uploading = (async () => {
      while (!isOver) {
        const other = await create();
        await upload(other, () => !isOver);
        await json(other, { method: 'DELETE' });
      }
    })();
    const mean = await liveMs(false);
    isOver = true;
    return uploading.then(() => mean);
  }

  section(`Time per live mail, in ${rounds} alternating rounds of ${live}`);
  for (let round = 0; round < 3; round++) await liveMs(false);
  const pairs = {
    'In a row, beside a trial / alone': [() => besideTrial(false), () => liveMs(false)],
    'Now and then, beside a trial / alone': [() => besideTrial(true), () => liveMs(true)],
    'In a row, beside an upload / alone': [besideUpload, () => liveMs(false)],
  } as const;
  for (const [label, sides] of Object.entries(pairs)) {
    const means: [number, number] = [0, 0];
    for (let round = 0; round < rounds; round++)
      for (const side of round % 2 ? ([0, 1] as const) : ([1, 0] as const)) means[side] += await sides[side]();
    compare(label, means, duration, { atMost: 1.2 });
  }
  check('Mails tried beside live mail', count(triedBeside), triedBeside > 0);
}

await withServices((services) =>
  withModel({}, (model) =>
    withMeshflow({ services, model }, async (meshflow) => {
      const client = await MongoClient.connect(services.MONGODB_URI!);
      await measure(meshflow, client.db(meshflow.env.MESHFLOW_DATABASE)).finally(() => client.close());
    }),
  ),
);
