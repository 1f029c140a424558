// Many mails at once with a slow model, beside LangGraph.
import { withLangGraph } from './runs/langgraph.js';
import { withMeshflow } from './runs/meshflow.js';
import { withModel, type ScriptedModel } from './runs/model.js';
import { memoryDuring, type Program } from './runs/programs.js';
import { MODEL_CALLS_PER_MAIL, type Case } from './runs/script.js';
import { rateOf } from './support/measure.js';
import { compare, perSecond, section, size } from './support/report.js';
import { withServices } from './support/services.js';
import { readSizes } from './support/sizes.js';

const { mails, delay } = readSizes({ mails: 200, delay: 1000 });

async function measure(side: Program & { handle(mail: Case): Promise<unknown> }, model: ScriptedModel) {
  const burst = () => rateOf(mails, mails, (index) => side.handle({ product: index % 10 }));
  await burst();
  const before = await model.seen();
  let rate = NaN;
  const memory = await memoryDuring(side, async () => (rate = await burst()));
  const calls = (await model.seen()).calls - before.calls;
  if (calls !== mails * MODEL_CALLS_PER_MAIL) throw new Error(`${mails} mails made ${calls} model calls.`);
  return { rate, bytes: Math.max(...memory) };
}

await withServices((services) =>
  withModel({ delayMs: delay }, async (model) => {
    const ours = await withMeshflow({ services, model }, (side) => measure(side, model));
    const theirs = await withLangGraph({ services, model }, (side) => measure(side, model));
    section(`${mails} mails at once after as many to warm up, ${delay} ms a model call: Meshflow / LangGraph`);
    compare('Rate', [ours.rate, theirs.rate], perSecond, { atLeast: 0.8 });
    compare('Peak memory, without MongoDB and Temporal', [ours.bytes, theirs.bytes], size);
  }),
);
