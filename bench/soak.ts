// Many mails in a row: whether the last tenth goes as the first did.
import { withMeshflow, type Meshflow } from './runs/meshflow.js';
import { withModel } from './runs/model.js';
import { memoryDuring } from './runs/programs.js';
import { rateOf } from './support/measure.js';
import { compare, count, note, perSecond, section, size } from './support/report.js';
import { withServices } from './support/services.js';
import { readSizes } from './support/sizes.js';

const { mails, 'at-once': atOnce } = readSizes({ mails: 10_000, 'at-once': 16 });
const tenth = Math.ceil(mails / 10);

async function measureTenth(meshflow: Meshflow, number: number) {
  let rate = NaN;
  const memory = await memoryDuring(meshflow, async () => {
    rate = await rateOf(tenth, atOnce, (index) => meshflow.handle({ product: index % 10 }));
  });
  const bytes = Math.max(...memory);
  note(`Up to mail ${count(number * tenth)}`, `${perSecond(rate)}, ${size(bytes)}`);
  return { rate, bytes };
}

async function measure(meshflow: Meshflow): Promise<void> {
  section(`${count(10 * tenth)} mails, ${atOnce} at once`);
  const first = await measureTenth(meshflow, 1);
  let last = first;
  for (let number = 2; number <= 10; number += 1) last = await measureTenth(meshflow, number);
  compare('Rate: last tenth / first', [last.rate, first.rate], perSecond, { atLeast: 0.8 });
  compare('Peak memory: last tenth / first', [last.bytes, first.bytes], size, { atMost: 1.2 });
}

await withServices((services) => withModel({}, (model) => withMeshflow({ services, model }, measure)));
