// What a long run stores, and how long its steps take, beside LangGraph. A step is a model turn and its call.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { Db } from 'mongodb';
import { connect } from '../src/runtime/connect.js';
import { readSettings } from '../src/runtime/settings.js';
import { withLangGraph } from './runs/langgraph.js';
import { withMeshflow, type Meshflow } from './runs/meshflow.js';
import { withModel } from './runs/model.js';
import { timed } from './support/measure.js';
import { compare, count, duration, section, size } from './support/report.js';
import { withServices } from './support/services.js';
import { readSizes } from './support/sizes.js';

const { steps: lengths } = readSizes({ steps: [10, 100, 1000] });
const WARM_UP = { product: 0, reads: 20 };
/** Longer than the pause between a worker's chores. */
const QUIET_MS = 5_000;

interface Cost {
  steps: number;
  bytes: number;
  ms: number;
}

/** Documents before compression, and without indexes. */
const bytesIn = async (db: Db) => (await db.stats()).dataSize as number;

/** After a first start the built-in pages are indexed in the background, which is no cost of a run. */
async function untilQuiet(db: Db): Promise<void> {
  const before = await bytesIn(db);
  await sleep(QUIET_MS);
  if ((await bytesIn(db)) !== before) await untilQuiet(db);
}

/** Of a workflow and all that it was continued from. */
async function historyBytes(temporal: Client, workflowId: string, runId?: string): Promise<number> {
  const handle = temporal.workflow.getHandle(workflowId, runId);
  const [{ historySize = NaN }, { events }] = await Promise.all([handle.describe(), handle.fetchHistory()]);
  const earlier = events?.[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
  return historySize + (earlier ? await historyBytes(temporal, workflowId, earlier) : 0);
}

async function costsOf<Result>(
  { db, handle }: { db: Db; handle(mail: typeof WARM_UP): Promise<Result> },
  bytesElsewhere?: (result: Result) => Promise<number>,
): Promise<Cost[]> {
  await handle(WARM_UP);
  await untilQuiet(db);
  const costs = [];
  for (const steps of lengths) {
    const before = await bytesIn(db);
    const { ms, result } = await timed(() => handle({ product: 0, reads: steps }));
    costs.push({ steps, ms, bytes: (await bytesIn(db)) - before + ((await bytesElsewhere?.(result)) ?? 0) });
  }
  return costs;
}

async function ourCosts({ env, handle }: Meshflow): Promise<Cost[]> {
  const { db, temporal, close } = await connect(readSettings(env));
  return costsOf({ db, handle }, (run) => historyBytes(temporal, run.id)).finally(close);
}

function reportBeside(peerName: string, ours: Cost[], theirs: Cost[], bytesAtThousand?: number): void {
  section(`Meshflow, with Temporal's history / ${peerName}`);
  ours.forEach(({ steps, bytes, ms }, index) => {
    const peer = theirs[index]!;
    const atMost = steps >= 1000 ? bytesAtThousand : undefined;
    compare(`Bytes at ${count(steps)} steps`, [bytes, peer.bytes], size, { atMost });
    compare(`Time per step at ${count(steps)} steps`, [ms / steps, peer.ms / steps], duration);
  });
}

function reportGrowth(ours: Cost[]): void {
  const [short, middle, long] = ours.slice(-3);
  if (!short || !middle || !long) return;
  const slope = (from: Cost, to: Cost) => (to.bytes - from.bytes) / (to.steps - from.steps);
  section('Meshflow grows linearly');
  compare('Bytes added by a late step / an early one', [slope(middle, long), slope(short, middle)], size, {
    atMost: 1.1,
  });
}

await withServices((services) =>
  withModel({}, async (model) => {
    const ours = await withMeshflow({ services, model }, ourCosts);
    reportGrowth(ours);
    const deltas = await withLangGraph({ services, model, stores: 'deltas' }, costsOf);
    reportBeside('LangGraph with its optional MessagesDeltaValue', ours, deltas);
    reportBeside('LangGraph', ours, await withLangGraph({ services, model }, costsOf), 0.1);
  }),
);
