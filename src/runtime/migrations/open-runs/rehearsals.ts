import type { MigrationContext } from '../migrate.js';
import { replacedWorkflows } from './old-workflows.js';
import { type RunCollection, workflowIdOf } from '../../../runs/run-record.js';
import type { EntryLog } from '../../../runs/entry-log.js';

interface OldJob {
  _id: string;
  plan: string;
  createdAt: Date;
}

/** A rehearsal has no effects, so one that was under way starts again, and compares with today throughout. */
export async function restartRehearsals(
  { db, store }: MigrationContext,
  runs: RunCollection,
  entries: EntryLog,
): Promise<void> {
  const replace = (_id: string): Promise<unknown> =>
    replacedWorkflows(db).updateOne({ _id }, { $set: { _id } }, { upsert: true });
  for await (const double of runs.find({ rehearsal: { $exists: true } })) {
    await replace(workflowIdOf(double));
    if (double.rehearsal) await store.dropView(double.rehearsal.view.id);
    await entries.remove([double._id]);
    await runs.deleteOne({ _id: double._id });
  }
  const jobs = db.collection<OldJob>('jobs');
  for await (const { _id, plan, createdAt } of jobs.find({ kind: 'rehearse', status: 'running' })) {
    await replace(`rehearse-${_id}-${createdAt.getTime()}`);
    await db.collection('jobResults').deleteMany({ job: _id });
    const renewed = JSON.stringify({ ...(JSON.parse(plan) as object), rulesAsOf: store.now() });
    await jobs.updateOne({ _id }, { $set: { plan: renewed, launched: false, replacements: 1, piecesDone: 0 } });
  }
}
