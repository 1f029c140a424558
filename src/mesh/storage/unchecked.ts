// The runs that a node waits for are kept on its document and, once it is deleted, on the version of that deletion.
// A commit stands only if the marks that it carries on are still as they were read, so it cannot undo a change to them.
import type { ClientSession, Collection, Document } from 'mongodb';
import { pathKey } from '../paths.js';
import { META, type Collections, type LiveDocument } from './collections.js';
import { BATCH_SIZE, Outdated, type Marked, type Write } from './storage.js';
import type { Database } from './transaction.js';

interface Holder {
  _id: string;
  uncheckedBy?: string[];
  inheritedAt?: number;
}

type Found = Pick<LiveDocument, '_id' | 'type' | 'cached'>;

const holdersIn = (collections: Collections, place: Marked['place']): Collection<Holder> =>
  collections[place] as unknown as Collection<Holder>;

/** Matches the documents if each still has exactly these marks. */
export function markedAsRead(documents: Pick<Marked, 'id' | 'uncheckedBy'>[]): Document {
  const groups = new Map<string, { _id: { $in: string[] }; uncheckedBy: object }>();
  for (const { id, uncheckedBy } of documents) {
    const group = groups.get(String(uncheckedBy)) ?? { _id: { $in: [] }, uncheckedBy: marksAre(uncheckedBy) };
    groups.set(String(uncheckedBy), group);
    group._id.$in.push(id);
  }
  return { $or: [...groups.values()] };
}

export function marksAre(uncheckedBy: string[] | undefined): object {
  return uncheckedBy ?? { $exists: false };
}

/** Writes to what moves, copies and restores take their marks from, because only two writes can conflict. */
export async function holdInherited(collections: Collections, writes: Write[], session: ClientSession): Promise<void> {
  const sources = writes.flatMap(({ inherits = [] }) => inherits);
  for (const place of new Set(sources.map((source) => source.place))) {
    const here = sources.filter((source) => source.place === place);
    const update = { $set: { inheritedAt: writes[0]?.version.moment } };
    const { matchedCount } = await holdersIn(collections, place).updateMany(markedAsRead(here), update, { session });
    if (matchedCount < here.length) throw new Outdated();
  }
}

export async function markUnchecked(database: Database, runId: string, paths: string[]): Promise<void> {
  const { nodes } = database.collections;
  for (const keys of batchesOfKeys(paths)) {
    const filter = { _id: { $in: keys }, uncheckedBy: { $ne: runId } };
    await remark(database, await nodes.find(filter, { projection: { type: 1, cached: 1 } }).toArray(), (session) =>
      nodes.updateMany(filter, { $addToSet: { uncheckedBy: runId } }, { session }),
    );
  }
}

/** Goes on until it finds none, since a move, a deletion or a restore can carry a mark to where it has looked. */
export async function clearUnchecked(database: Database, runId: string): Promise<void> {
  const { client, collections } = database;
  const options = { projection: { type: 1, cached: 1 }, hint: 'unchecked', limit: BATCH_SIZE };
  const pull = async (place: Marked['place'], found: { _id: string }[], session?: ClientSession): Promise<void> => {
    if (found.length === 0) return;
    const others = { $setDifference: ['$uncheckedBy', { $literal: [runId] }] };
    const uncheckedBy = { $cond: [{ $eq: [others, []] }, '$$REMOVE', others] };
    const filter = { _id: { $in: found.map(({ _id }) => _id) }, uncheckedBy: runId };
    await holdersIn(collections, place).updateMany(filter, [{ $set: { uncheckedBy } }], { session, hint: '_id_' });
  };
  for (;;) {
    // Both are read at one moment, or a mark could pass from the one to the other unseen.
    const [standing, deleted] = await client.withSession((session) =>
      session.withTransaction(
        async () =>
          [
            await collections.nodes.find({ uncheckedBy: runId }, { ...options, session }).toArray(),
            await collections.versions.find({ uncheckedBy: runId }, { ...options, session }).toArray(),
          ] as const,
      ),
    );
    if (standing.length + deleted.length === 0) return;
    await remark(database, standing, (session) => pull('nodes', standing, session));
    await pull('versions', deleted);
  }
}

export async function runsMarking({ collections }: Database, paths: string[]): Promise<string[]> {
  const runIds = new Set<string>();
  for (const keys of batchesOfKeys(paths)) {
    const filter = { _id: { $in: keys }, uncheckedBy: { $exists: true } };
    for (const runId of await collections.nodes.distinct('uncheckedBy', filter)) runIds.add(runId as string);
  }
  return [...runIds].sort();
}

function* batchesOfKeys(paths: string[]): Iterable<string[]> {
  for (let start = 0; start < paths.length; start += BATCH_SIZE) {
    yield paths.slice(start, start + BATCH_SIZE).map(pathKey);
  }
}

/** Changes the marks of these nodes, and has every process read again those that it keeps in memory. */
async function remark(
  { client, collections, builtIns }: Database,
  found: Found[],
  change: (session?: ClientSession) => Promise<unknown>,
): Promise<void> {
  if (found.length === 0) return;
  if (!found.some(({ type, cached }) => cached === 'type' || builtIns.find(type)?.isResident)) {
    await change();
    return;
  }
  await client.withSession((session) =>
    session.withTransaction(async () => {
      await change(session);
      await collections.meta.updateOne(META, { $inc: { typeEpoch: 1, residentEpoch: 1 } }, { session });
    }),
  );
}
