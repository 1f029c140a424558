import type { Collection, Db } from 'mongodb';
import type { Workflows } from '../../../runs/workflows.js';

/** The ids of the workflows that a migration has replaced. Temporal may have been away at the time. */
export function replacedWorkflows(db: Db): Collection<{ _id: string }> {
  return db.collection('replacedWorkflows');
}

/** Ends them, since today's code cannot replay their histories and Temporal would offer them for ever. */
export function endingReplacedWorkflows(db: Db, workflows: Workflows): () => Promise<void> {
  const replaced = replacedWorkflows(db);
  let isDone = false;
  return async () => {
    if (isDone) return;
    for await (const { _id } of replaced.find()) {
      if (!(await workflows.tell(_id, 'replaced'))) return;
      await replaced.deleteOne({ _id });
    }
    isDone = true;
  };
}
