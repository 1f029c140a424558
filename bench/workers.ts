// More workers with a fixed number of slots each, and a slow model.
import { withMeshflow, withWorker, type Meshflow } from './runs/meshflow.js';
import { withModel } from './runs/model.js';
import { rateOf } from './support/measure.js';
import { compare, perSecond, section } from './support/report.js';
import { withServices } from './support/services.js';
import { readSizes } from './support/sizes.js';

/** `mails` is for each worker. */
const { mails, slots, delay } = readSizes({ mails: 24, slots: 3, delay: 1000 });

function withWorkers<Result>(meshflow: Meshflow, workers: number, work: () => Promise<Result>): Promise<Result> {
  return workers === 0 ? work() : withWorker(meshflow, slots, () => withWorkers(meshflow, workers - 1, work));
}

async function measure(meshflow: Meshflow): Promise<void> {
  const mail = (index: number) => meshflow.handle({ product: index % 10 });
  const rateWith = (workers: number) =>
    withWorkers(meshflow, workers, async () => {
      await rateOf(slots * workers, slots * workers, mail);
      // Twice as many as there are slots, so that a slot never lacks work.
      return rateOf(mails * workers, 2 * slots * workers, mail);
    });
  const one = await rateWith(1);
  section(`${slots} slots a worker, ${delay} ms a model call`);
  compare('2 workers / 1', [await rateWith(2), one], perSecond, { atLeast: 1.8 });
  compare('4 workers / 1', [await rateWith(4), one], perSecond, { atLeast: 3.2 });
}

await withServices((services) =>
  withModel({ delayMs: delay }, (model) => withMeshflow({ services, model, command: 'serve' }, measure)),
);
