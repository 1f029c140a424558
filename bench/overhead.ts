// What a mail costs beside Temporal alone and beside LangGraph, with a model that answers at once.
import { randomUUID } from 'node:crypto';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { connect, connectWorker } from '../src/runtime/connect.js';
import { readSettings } from '../src/runtime/settings.js';
import { withDesks, type Side } from './runs/both-desks.js';
import { beside } from './runs/programs.js';
import { BY_AGENT, ROUTINE, type Kind } from './runs/script.js';
import { CpuMeter } from './support/cpu.js';
import { median, race, rateOf } from './support/measure.js';
import { compare, duration, perSecond, section } from './support/report.js';
import { readSizes } from './support/sizes.js';

const { mails, rounds, singles, 'at-once': atOnce } = readSizes({ mails: 100, rounds: 3, singles: 30, 'at-once': 16 });

const ACTIVITIES = 6;
const TARGETS: [Kind, number][] = [
  [ROUTINE, 0.6],
  [BY_AGENT, 0.5],
];

async function withEmptyWorkflow(
  services: Record<string, string>,
  work: (run: () => Promise<unknown>) => Promise<void>,
) {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const settings = readSettings(services);
  const [connections, connection] = await Promise.all([connect(settings), connectWorker(settings)]);
  const taskQueue = 'empty';
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowsPath: beside('empty-workflow.ts'),
    activities: { nothing: () => Promise.resolve() },
  });
  const run = () =>
    connections.temporal.workflow.execute('empty', {
      taskQueue,
      workflowId: randomUUID(),
      args: [ACTIVITIES],
    });
  await worker.runUntil(work(run)).finally(() => Promise.all([connections.close(), connection.close()]));
}

type Work = (index: number) => Promise<unknown>;

/** The median rate of each, and its processor time. They take turns, after a round to warm up. */
async function ratesOf<Name extends string>(works: Record<Name, Work>) {
  const sides = Object.entries<Work>(works).map(([name, work]) => ({
    name,
    work,
    rates: [] as number[],
    cpu: new CpuMeter(),
  }));
  for (const { work } of sides) await rateOf(mails, atOnce, work);
  for (let round = 0; round < rounds; round += 1) {
    for (const { work, rates, cpu } of sides) rates.push(await cpu.during(() => rateOf(mails, atOnce, work)));
  }
  const results = sides.map(({ name, rates, cpu }) => [name, { rate: median(rates), cpu }]);
  return Object.fromEntries(results) as Record<Name, { rate: number; cpu: CpuMeter }>;
}

async function measure(kind: Kind, atLeast: number, works: Record<'meshflow' | 'empty' | 'langGraph', Work>) {
  const { meshflow, empty, langGraph } = await ratesOf(works);
  const times = await race(singles, works);
  section(`${kind.name} of ${kind.modelCalls} model calls / an empty workflow of ${ACTIVITIES} activities`);
  compare(`Rate, ${atOnce} at once`, [meshflow.rate, empty.rate], perSecond, { atLeast });
  compare('Time for one alone', [times.meshflow, times.empty], duration);
  section(`${kind.name}: Meshflow / LangGraph`);
  compare(`Rate, ${atOnce} at once`, [meshflow.rate, langGraph.rate], perSecond);
  compare('Time for one alone', [times.meshflow, times.langGraph], duration);
  meshflow.cpu.report('Processor time in Meshflow', rounds * mails);
  langGraph.cpu.report('In LangGraph', rounds * mails);
  empty.cpu.report('For an empty workflow', rounds * mails);
}

await withDesks({}, ({ services, meshflow, langGraph }) =>
  withEmptyWorkflow(services, async (empty) => {
    for (const [kind, atLeast] of TARGETS) {
      const by =
        (side: Side): Work =>
        (index) =>
          side.handle(kind.mail(index));
      await measure(kind, atLeast, { meshflow: by(meshflow), empty, langGraph: by(langGraph) });
    }
  }),
);
