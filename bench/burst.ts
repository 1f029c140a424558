// Many mails at once with a slow model, beside LangGraph.
import { withDesks, type Side } from './runs/both-desks.js';
import { memoryDuring } from './runs/programs.js';
import { BY_AGENT, ROUTINE, type Kind } from './runs/script.js';
import { CpuMeter } from './support/cpu.js';
import { rateOf } from './support/measure.js';
import { compare, perSecond, section, size } from './support/report.js';
import { readSizes } from './support/sizes.js';

const { mails, delay } = readSizes({ mails: 200, delay: 1000 });

async function measure(side: Side, kind: Kind) {
  const burst = () => rateOf(mails, mails, (index) => side.handle(kind.mail(index)));
  await burst();
  let rate = NaN;
  const cpu = new CpuMeter();
  const memory = await memoryDuring(side, async () => (rate = await cpu.during(burst)));
  return { rate, cpu, bytes: Math.max(...memory) };
}

await withDesks({ delayMs: delay }, async ({ meshflow, langGraph }) => {
  for (const kind of [ROUTINE, BY_AGENT]) {
    const [ours, theirs] = [await measure(meshflow, kind), await measure(langGraph, kind)];
    section(`${kind.name}, ${mails} at once after as many to warm up, ${delay} ms a model call: Meshflow / LangGraph`);
    compare('Rate', [ours.rate, theirs.rate], perSecond, { atLeast: 0.8 });
    compare('Peak memory, without MongoDB and Temporal', [ours.bytes, theirs.bytes], size);
    ours.cpu.report('Processor time in Meshflow', mails);
    theirs.cpu.report('In LangGraph', mails);
  }
});
