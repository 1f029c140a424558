// Many mails in a row: whether the last tenth goes as the first did.
import { connectMongoDb } from '../src/runtime/connect.js';
import { readSettings } from '../src/runtime/settings.js';
import { withMeshflow, type Meshflow } from './runs/meshflow.js';
import { withModel } from './runs/model.js';
import { memoryDuring } from './runs/programs.js';
import { CpuMeter } from './support/cpu.js';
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

async function reportStorage({ env }: Meshflow): Promise<void> {
  const { mongo, db } = await connectMongoDb(readSettings(env));
  await mongo.db('admin').command({ fsync: 1 });
  const { storageSize, indexSize } = await db.stats().finally(() => mongo.close());
  const each = (bytes: number) => size(bytes / (10 * tenth));
  note('On disk in MongoDB, per mail', `${each(storageSize)} of documents, ${each(indexSize)} of indexes`);
}

async function measure(meshflow: Meshflow): Promise<void> {
  section(`${count(10 * tenth)} mails, ${atOnce} at once`);
  const first = await measureTenth(meshflow, 1);
  let last = first;
  const cpu = new CpuMeter();
  for (let number = 2; number <= 10; number += 1) last = await cpu.during(() => measureTenth(meshflow, number));
  compare('Rate: last tenth / first', [last.rate, first.rate], perSecond, { atLeast: 0.8 });
  compare('Peak memory: last tenth / first', [last.bytes, first.bytes], size, { atMost: 1.2 });
  cpu.report('Processor time per mail, after the first tenth', 9 * tenth);
  await reportStorage(meshflow);
}

await withServices((services) => withModel({}, (model) => withMeshflow({ services, model }, measure)));
