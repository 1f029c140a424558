// What a mail costs beyond Temporal itself, with a model that answers at once.
import { randomUUID } from 'node:crypto';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { connect, connectWorker } from '../src/runtime/connect.js';
import { readSettings } from '../src/runtime/settings.js';
import { withMeshflow, type Meshflow } from './runs/meshflow.js';
import { withModel } from './runs/model.js';
import { beside } from './runs/programs.js';
import { MODEL_CALLS_PER_MAIL } from './runs/script.js';
import { CpuMeter } from './support/cpu.js';
import { median, race, rateOf } from './support/measure.js';
import { compare, duration, perSecond, section } from './support/report.js';
import { withServices } from './support/services.js';
import { readSizes } from './support/sizes.js';

const { mails, rounds, singles, 'at-once': atOnce } = readSizes({ mails: 100, rounds: 3, singles: 30, 'at-once': 16 });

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
      args: [MODEL_CALLS_PER_MAIL],
    });
  await worker.runUntil(work(run)).finally(() => Promise.all([connections.close(), connection.close()]));
}

async function measure(meshflow: Meshflow, empty: () => Promise<unknown>): Promise<void> {
  const mail = (index: number) => meshflow.handle({ product: index % 10 });
  const ours: number[] = [];
  const theirs: number[] = [];
  const [ourCpu, theirCpu] = [new CpuMeter(), new CpuMeter()];
  for (const warmUp of [mail, empty]) await rateOf(mails, atOnce, warmUp);
  for (let round = 0; round < rounds; round += 1) {
    ours.push(await ourCpu.during(() => rateOf(mails, atOnce, mail)));
    theirs.push(await theirCpu.during(() => rateOf(mails, atOnce, empty)));
  }
  section(`A mail of ${MODEL_CALLS_PER_MAIL} model calls / an empty workflow of ${MODEL_CALLS_PER_MAIL} activities`);
  compare(`Rate, ${atOnce} at once`, [median(ours), median(theirs)], perSecond, { atLeast: 0.6 });
  const times = await race(singles, { mail, empty });
  compare('Time for one alone', [times.mail, times.empty], duration, { atMost: 1.5 });
  ourCpu.report('Processor time for a mail', rounds * mails);
  theirCpu.report('For an empty workflow', rounds * mails);
}

await withServices((services) =>
  withModel({}, (model) =>
    withMeshflow({ services, model }, (meshflow) => withEmptyWorkflow(services, (empty) => measure(meshflow, empty))),
  ),
);
