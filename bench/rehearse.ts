// Rehearsing an edit, beside handling the same mail live, and again among many runs that it does not affect.
import type { Rehearsal } from '../src/hindsight/reports.js';
import { pageText } from './runs/desk.js';
import { withMeshflow, type Meshflow } from './runs/meshflow.js';
import { withModel } from './runs/model.js';
import { pagePath } from './runs/script.js';
import { CpuMeter } from './support/cpu.js';
import { rateOf, timed } from './support/measure.js';
import { compare, count, duration, section } from './support/report.js';
import { withServices } from './support/services.js';
import { readSizes } from './support/sizes.js';

const { affected, unaffected } = readSizes({ affected: 100, unaffected: 1000 });

/** As many as a rehearsal takes at once. */
const AT_ONCE = 8;
/** Two timings of the same work differ by about this much. */
const NOISE = 1.1;

async function measure({ handle, finish }: Meshflow): Promise<void> {
  const liveMs = async (mails: number, product: number) =>
    1000 / (await rateOf(mails, AT_ONCE, () => handle({ product })));
  const rehearsedMs = async (product: number) => {
    const edits = [{ path: pagePath(product), fields: { content: { content: pageText(product, 'red') } } }];
    const { ms, result } = await timed(() => finish<Rehearsal>('rehearsals', { edits, limit: affected }));
    if (result.changed.length !== affected) throw new Error(`Not every run changed: ${JSON.stringify(result)}`);
    return ms / affected;
  };

  // A warm-up on another product, whose runs are the first of the unaffected ones.
  await liveMs(affected, 1);
  await rehearsedMs(1);

  const cpu = { live: new CpuMeter(), rehearsed: new CpuMeter() };
  const live = await cpu.live.during(() => liveMs(affected, 0));
  const amongFew = await cpu.rehearsed.during(() => rehearsedMs(0));
  section(`Time per message, for ${count(affected)} affected runs`);
  compare('Rehearsed / live', [amongFew, live], duration, { atMost: 1 });
  cpu.rehearsed.report('Processor time, rehearsed', affected);
  cpu.live.report('Live', affected);
  await liveMs(unaffected, 2);
  compare(`With ${count(unaffected)} more runs stored / without`, [await rehearsedMs(0), amongFew], duration, {
    atMost: NOISE,
  });
}

await withServices((services) => withModel({}, (model) => withMeshflow({ services, model }, measure)));
