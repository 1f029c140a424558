import type { Mesh, MeshStore, SessionOptions } from '../mesh/mesh.js';
import type { NodeRef, WriteRef } from '../mesh/node.js';
import type { Ending, RunRecord } from '../runs/record.js';
import type { StoredStep } from '../runs/step-log.js';
import type { Services } from './services.js';
import { ENDED, type Ended } from './wire.js';

export interface Session {
  mesh: Mesh;
  read: NodeRef[];
  wrote: WriteRef[];
}

/** The mesh as a run sees it, noting what is read and written. */
export function openSession(store: MeshStore, run: RunRecord, options: SessionOptions = {}): Session {
  const read: NodeRef[] = [];
  const wrote: WriteRef[] = [];
  const seen = new Set<string>();
  const mesh = store.as(run.caller, {
    runId: run._id,
    view: run.rehearsal && { ...run.rehearsal.view, repeats: run.original?._id },
    rulesAsOf: run.rulesAsOf,
    // The built-in engine makes no call but a step's.
    isStep: run.engine === 'builtin',
    onRead({ path, version }) {
      if (seen.size < seen.add(`${path}@${version}`).size) read.push({ path, version });
    },
    ...options,
    onWrite(change) {
      const { path, version, operation, before } = change;
      if (before?.version !== version) wrote.push({ path, version, operation });
      options.onWrite?.(change);
    },
  });
  return { mesh, read, wrote };
}

export async function end({ lifecycle, transcripts }: Services, run: RunRecord, ending: Ending): Promise<Ended> {
  await lifecycle.finish(run, ending);
  transcripts.forget(run);
  return ENDED;
}

/** Whether a person has retried the run since this step, which therefore must not end it again. */
export function isOverruled(run: RunRecord, step: StoredStep): boolean {
  return step.moment < (run.resumed?.moment ?? 0);
}

/** Changes the stored run and the copy at hand alike. */
export async function amend({ runs }: Services, run: RunRecord, fields: Partial<RunRecord>): Promise<void> {
  await runs.updateOne({ _id: run._id, execution: run.execution }, { $set: fields });
  Object.assign(run, fields);
}
