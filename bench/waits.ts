// What open waits and change triggers cost. Each side has its own MongoDB and Temporal.
import { setTimeout as sleep } from 'node:timers/promises';
import { openCaseRecords, type Wait } from '../src/cases/records.js';
import { slotOf } from '../src/cases/waits.js';
import { pathKey } from '../src/mesh/paths.js';
import type { Run } from '../src/runs/run-schema.js';
import { connectMongoDb } from '../src/runtime/connect.js';
import { readSettings } from '../src/runtime/settings.js';
import { MAILBOX } from './runs/desk.js';
import { type Meshflow, withMeshflow, withWorker } from './runs/meshflow.js';
import { withModel } from './runs/model.js';
import { memoryDuring } from './runs/programs.js';
import { ROUTINE } from './runs/script.js';
import { median, race, rateOf } from './support/measure.js';
import { check, checkRatio, compare, count, duration, section, size } from './support/report.js';
import { withServices } from './support/services.js';
import { readSizes } from './support/sizes.js';

const { waits, triggers, rounds, deadlines } = readSizes({ waits: 10_000, triggers: 100, rounds: 150, deadlines: 20 });

const IDLE_MS = 15_000;
/** For the noise between two processes that do the same. */
const SAME_MEMORY = 1.05;
const MAX_LATE_MS = 2_000;

const put = (side: Meshflow, path: string, nodeType: string, content: object) =>
  side.send('PUT', `nodes/${path}`, { name: path, nodeType, content });
const pathOf = (index: number): string => `Desk/Loans/L${index}`;

/** Both sides get the cases, so that the waits are all that differs. */
async function addCases(side: Meshflow): Promise<void> {
  await put(side, 'NodeType/Loan', 'NodeType', { parties: { borrower: 'borrower' } });
  await put(side, 'Desk/Overdue', 'Instructions', {
    steps: [{ notify: { to: 'admin', text: '{{ case.path }} is overdue.' } }],
  });
  await rateOf(waits, 8, (index) => put(side, pathOf(index), 'Loan', { borrower: `b${index}@example.org` }));
}

/** Stored as their steps would store them, which spares a mail for each. The server starts the clocks and sets the timers. */
async function addWaits(side: Meshflow): Promise<void> {
  const { id: runId } = await side.handle(ROUTINE.mail(0));
  await side.send('POST', `runs/${runId}/review?wait=60`, { verdict: 'confirm' });
  const { mongo, db } = await connectMongoDb(readSettings(side.env));
  const records = await openCaseRecords(db);
  const waitOf = (_: unknown, index: number): Wait => {
    const caseKey = pathKey(pathOf(index));
    const step = {
      from: 'borrower',
      within: '30d',
      otherwise: 'Desk/Overdue',
      mandator: { mailboxKey: MAILBOX },
      runId,
      missed: 0,
    };
    return {
      ...step,
      _id: `w${index}`,
      caseKey,
      slot: slotOf(caseKey, 'borrower'),
      state: 'set',
      createdAt: new Date(),
      lookAt: new Date(),
    };
  };
  await records.waits.insertMany(Array.from({ length: waits }, waitOf));
  while ((await records.waits.countDocuments({ state: 'running', lookAt: { $exists: false } })) < waits)
    await sleep(1000);
  await mongo.close();
}

async function latenessOf(side: Meshflow, index: number): Promise<number> {
  const dueAt = new Date(Date.now() + 1_500 + index * 37);
  await side.send('POST', `waits/w${index}/move`, { dueAt });
  for (;;) {
    await sleep(200);
    const [run] = (await side.send<{ items: Run[] }>('GET', 'runs?limit=1')).items;
    if (run?.case !== pathOf(index) || run.status === 'running') continue;
    if (run.status !== 'done') throw new Error(`It did not end as done: ${JSON.stringify(run)}`);
    return Date.parse(run.finishedAt!) - dueAt.getTime();
  }
}

const idleMemoryOf = (side: Meshflow): Promise<number> =>
  withWorker(side, 16, async (worker) => median(await memoryDuring(worker, () => sleep(IDLE_MS))));

async function measure(busy: Meshflow, free: Meshflow): Promise<void> {
  await Promise.all([addCases(busy), addCases(free)]);
  await addWaits(busy);

  section(`With ${count(waits)} open waits / with none`);
  const mail = await race(rounds, {
    busy: (round) => busy.handle(ROUTINE.mail(round)),
    free: (round) => free.handle(ROUTINE.mail(round)),
  });
  checkRatio('A new mail', mail.busy, mail.free, 1.1);
  const [withWaits, without] = await Promise.all([idleMemoryOf(busy), idleMemoryOf(free)]);
  compare('Memory of an idle worker', [withWaits, without], size, { atMost: SAME_MEMORY });
  const late: number[] = [];
  for (let index = 0; index < deadlines; index += 1) late.push(await latenessOf(busy, index));
  const worst = Math.max(...late);
  check(
    "From a deadline to its page's end",
    `median ${duration(median(late))}, slowest ${duration(worst)} (at most 2 s)`,
    worst <= MAX_LATE_MS,
  );

  section(`With ${triggers} change triggers that do not match / with none`);
  for (let index = 0; index < triggers; index += 1) {
    await put(busy, `Desk/Trigger/t${index}`, 'Trigger', {
      on: { change: `nodeType:Loan shelf:S${index}` },
      instructions: 'Desk/Overdue',
    });
  }
  const write = (side: Meshflow) => (round: number) =>
    side.send('PATCH', `nodes/${pathOf(waits - 1)}`, { content: { shelf: `other ${round}` } });
  const writes = await race(rounds * 4, { busy: write(busy), free: write(free) });
  checkRatio('A write', writes.busy, writes.free, 1.2);
}

await withModel({}, (model) => {
  const withSide = (work: (side: Meshflow) => Promise<void>) =>
    withServices((services) => withMeshflow({ services, model }, work));
  return withSide((busy) => withSide((free) => measure(busy, free)));
});
