import { isDeepStrictEqual } from 'node:util';
import type { SessionOptions } from '../mesh.js';
import { nodeInputSchema } from '../node-schema.js';
import type { FileChange, MeshNode, MoveMarks, NodeInput, NodeVersion } from '../node.js';
import { hostOf, idOf, parentOf, pathKey } from '../paths.js';
import { dateOf } from './clock.js';
import type { AssignedNumber, Marked, Storage, Stored, Write } from './storage.js';

/** A change that is planned. With no `after` it is a deletion, with no `before` a creation. */
export interface PlannedChange {
  before?: Stored;
  after?: MeshNode;
  claims?: string[];
  number?: AssignedNumber;
  move?: MoveMarks;
  restores?: number;
  files?: FileChange[];
  /** Another node takes the place of the one that stood here, whose files go with it. */
  dropsFiles?: boolean;
  /** Nobody has looked whether the path is or was in use. If it is, the commit fails on the version's number. */
  assumesUnused?: boolean;
  /** What a move, a copy or a restore takes its marks from. */
  inherits?: Marked[];
}

export type Save = PlannedChange & { after: MeshNode };

type Signature = Pick<NodeVersion, 'moment' | 'changedBy' | 'runId'> &
  Pick<MeshNode, 'mailedBy'> &
  Pick<SessionOptions, 'uncheckedBy'>;

const WRITABLE = Object.keys(nodeInputSchema.shape) as (keyof NodeInput)[];
const UNSTAMPED = { version: 0, createdDate: '', createdBy: '', lastModified: '', lastModifiedBy: '' };

/**
 * The node that an input becomes at a path. It takes its server fields from `origin`, or gets them when stamped.
 * `mailedBy` follows the content: a copy has that of its source, and parsed input has none of its own.
 */
export function placeNode(input: NodeInput & Pick<MeshNode, 'mailedBy'>, path: string, origin?: MeshNode): MeshNode {
  const { version, createdDate, createdBy, lastModified, lastModifiedBy } = origin ?? UNSTAMPED;
  const mailedBy = input.mailedBy ?? origin?.mailedBy;
  const fields: NodeInput = {
    ...input,
    id: idOf(path),
    namespace: parentOf(path) || undefined,
    mainNode: input.mainNode || hostOf(path),
    state: input.state ?? 'Active',
  };
  const set = WRITABLE.filter((key) => fields[key] !== undefined).map((key) => [key, fields[key]]);
  return {
    path,
    ...Object.fromEntries(set),
    version,
    createdDate,
    createdBy,
    lastModified,
    lastModifiedBy,
    ...(mailedBy && { mailedBy }),
  } as MeshNode;
}

export function changesNothing({ before, after }: Save): boolean {
  const keys = [...WRITABLE, 'mailedBy'] as const;
  return before !== undefined && keys.every((key) => isDeepStrictEqual(before.node[key], after[key]));
}

export function changesOnlyFiles({ before, after, files, dropsFiles }: PlannedChange): boolean {
  return Boolean(files?.length) && !dropsFiles && after !== undefined && changesNothing({ before, after });
}

/** Gives the changes their versions. A path that was used before goes on counting, so that its history stays one line. */
export async function stamp(planned: PlannedChange[], storage: Storage, signature: Signature): Promise<Write[]> {
  const { moment, changedBy, runId, mailedBy } = signature;
  const created = planned.flatMap(({ before, after, assumesUnused }) =>
    after && !before && !assumesUnused ? [pathKey(after.path)] : [],
  );
  const deletions = await storage.deletions(created);
  const changedAt = dateOf(moment).toISOString();
  return planned.map((change): Write => {
    const { before, after, claims, number, move, restores, files, dropsFiles, inherits } = change;
    const { unchecked, ...last } = (after ?? before?.node) as MeshNode;
    const version = (before?.node.version ?? deletions.get(pathKey(last.path)) ?? 0) + 1;
    const node = after && {
      ...last,
      version,
      createdDate: after.createdDate || changedAt,
      createdBy: after.createdBy || changedBy,
      // Whoever last set the fields answers for them, as for what a mailbox may reach. A file must not shift that.
      ...(!changesOnlyFiles(change) && { lastModified: changedAt, lastModifiedBy: changedBy }),
      ...(mailedBy && !before && { mailedBy }),
    };
    const operation = !after ? 'delete' : before ? 'update' : 'create';
    const signed = { moment, changedAt, changedBy, ...(runId && { runId }), ...(restores && { restores }), ...move };
    return {
      before,
      claims,
      number,
      dropsFiles,
      inherits,
      uncheckedBy: marksAfter(change, signature.uncheckedBy),
      version: { path: last.path, version, operation, node: node ?? last, ...signed, ...(files?.length && { files }) },
    };
  });
}

function marksAfter({ before, after, inherits = [] }: PlannedChange, runId?: string): string[] | undefined {
  const all = [before?.uncheckedBy, ...inherits.map((source) => source.uncheckedBy), runId];
  const runIds = new Set(all.flatMap((marks) => marks ?? []));
  return after && runIds.size > 0 ? [...runIds] : undefined;
}
