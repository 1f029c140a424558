import { isRefusal, MeshflowError, type ErrorCode } from '../../common/errors.js';
import type { LoadResult } from '../mesh.js';
import type { MeshNode } from '../node.js';
import { pathKey } from '../paths.js';
import { BATCH_BYTES, BATCH_SIZE, type AssignedNumber, type Attachment } from '../storage/storage.js';
import { planCreations } from './create.js';
import type { Save } from '../storage/planned-change.js';
import { planLoad } from './load.js';
import { checkDepth } from '../types/parse-node.js';
import type { Planner, Writer } from './writer.js';

/** What became of one node: its path, or a refusal. A schema is kept once, however many nodes failed it. */
type Creation = string | { code: ErrorCode; message: string; details?: number };

interface Creations {
  items: Creation[];
  details: Record<string, unknown>[];
}

export async function createOne(writer: Writer, input: unknown, namespaceKey?: string): Promise<MeshNode> {
  let spare: AssignedNumber | undefined;
  const planner: Planner<string> = async (context) => {
    const [save] = (await planCreations(context, [input], spare)) as [Save | MeshflowError];
    if (save instanceof MeshflowError) throw save;
    // If the assumption fails, the next attempt goes on with the same number.
    if (save.assumesUnused) spare = save.number;
    return { planned: [save], outcome: save.after.path };
  };
  const { outcome, changes } = await writer.write(writer.nextOperationId(), planner, namespaceKey);
  return changes.find(({ path }) => path === outcome)?.after as MeshNode;
}

export async function createMany(
  writer: Writer,
  inputs: unknown[],
  files: Attachment[],
): Promise<(MeshNode | MeshflowError)[]> {
  if (inputs.length > BATCH_SIZE) {
    throw new MeshflowError('too_large', 'At most 1,000 nodes can be created in one call. Send them in batches.');
  }
  const results: (MeshNode | MeshflowError)[] = [];
  for (const { operationId, batch } of batchesOf(writer, inputs)) {
    const { outcome, changes } = await writer.write(operationId, async (context) => {
      const attempts = await planCreations(context, batch);
      const planned = attempts.filter((item): item is Save => !(item instanceof Error));
      const attachments = files.filter(({ key }) => planned.some(({ after }) => pathKey(after.path) === key));
      return { planned, attachments, outcome: toCreations(attempts) };
    });
    const created = new Map(changes.map(({ path, after }) => [path, after as MeshNode]));
    const resultOf = (item: Creation): MeshNode | MeshflowError =>
      typeof item === 'string'
        ? (created.get(item) as MeshNode)
        : new MeshflowError(item.code, item.message, { details: outcome.details[item.details ?? -1] });
    results.push(...outcome.items.map(resultOf));
  }
  return results;
}

function toCreations(planned: (Save | MeshflowError)[]): Creations {
  const places = new Map<string, number>();
  const items = planned.map((item): Creation => {
    if (!(item instanceof MeshflowError)) return item.after.path;
    const details = item.details && JSON.stringify(item.details);
    if (details && !places.has(details)) places.set(details, places.size);
    return { code: item.code, message: item.message, details: places.get(details ?? '') };
  });
  return { items, details: [...places.keys()].map((text) => JSON.parse(text) as Record<string, unknown>) };
}

export async function load(writer: Writer, inputs: unknown[], keepExisting?: boolean): Promise<LoadResult[]> {
  const results: LoadResult[] = [];
  for (const { operationId, batch } of batchesOf(writer, inputs)) {
    const { outcome } = await writer.write(operationId, (context) => planLoad(context, batch, keepExisting));
    results.push(...outcome);
  }
  return results;
}

/** Splits nodes into what one commit can hold. The same nodes always split alike. */
function batchesOf(writer: Writer, inputs: unknown[]): { operationId?: string; batch: unknown[] }[] {
  const batches: unknown[][] = [];
  let bytes = Infinity;
  for (const input of inputs) {
    if (bytes > BATCH_BYTES || batches.at(-1)?.length === BATCH_SIZE) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(input);
    bytes += sizeOf(input);
  }
  return batches.map((batch) => ({ operationId: writer.nextOperationId(), batch }));
}

/** A node that is too deep to measure is going to be refused, and takes no room. */
function sizeOf(input: unknown): number {
  try {
    checkDepth(input, 0);
    return JSON.stringify(input ?? null).length;
  } catch (error) {
    if (isRefusal(error)) return 0;
    throw error;
  }
}
