import type { Caller } from '../mesh/caller.js';
import type { Change, Mesh, MeshStore, SessionOptions } from '../mesh/mesh.js';
import type { NodeRef, WriteRef } from '../mesh/node.js';
import type { RunRecord } from '../runs/run-record.js';
import type { NewEntry } from '../runs/entry-log.js';

export interface Session {
  mesh: Mesh;
  read: NodeRef[];
  wrote: WriteRef[];
  /** The paths of the nodes that it met while they awaited a review. */
  unchecked: string[];
  /** The path keys below which it has searched passages. */
  searched: string[];
  /** Counts a change as written, once. */
  note(change: Change): void;
}

/** The mesh as a run sees it, noting what is read and written. */
export function openSession(store: MeshStore, run: RunRecord, options: SessionOptions = {}): Session {
  const [read, wrote, unchecked]: [NodeRef[], WriteRef[], string[]] = [[], [], []];
  const searched: string[] = [];
  const seen = new Set<string>();
  const isNew = (key: string): boolean => seen.size < seen.add(key).size;

  function note({ path, version, operation, before }: Change): void {
    if (before?.unchecked && isNew(`unchecked ${path}`)) unchecked.push(path);
    if (before?.version !== version) wrote.push({ path, version, operation });
  }

  const mesh = store.as(options.isStep ? stepsCaller(run) : run.caller, {
    runId: run._id,
    rulesAsOf: run.rulesAsOf,
    onRead({ path, version, unchecked: isUnchecked }) {
      if (isUnchecked && isNew(`unchecked ${path}`)) unchecked.push(path);
      if (isNew(`${path}@${version}`)) read.push({ path, version });
    },
    onSearch: (top) => void (isNew(`searched ${top}`) && searched.push(top)),
    ...options,
    onWrite(change) {
      note(change);
      options.onWrite?.(change);
    },
  });
  return { mesh, read, wrote, unchecked, searched, note };
}

/** What an entry keeps of its session. */
export function tracesOf({
  read,
  wrote,
  unchecked,
  searched,
}: Session): Pick<NewEntry<unknown>, 'read' | 'wrote' | 'unchecked' | 'searched'> {
  return {
    read,
    wrote,
    unchecked: unchecked.length > 0 ? unchecked : undefined,
    ...(searched.length > 0 && { searched }),
  };
}

/** A person wrote the steps, so they see the whole case and, for a trigger, every sender's records. */
function stepsCaller({ caller, cause }: RunRecord): Caller {
  if (!caller.confinement || !cause) return caller;
  return {
    ...caller,
    confinement: { ...caller.confinement, case: cause.case, ...(cause.trigger && { seesAllOwners: true }) },
  };
}
