// What follows from a change to a record: triggers run, and waits end. Each is noted in the commit of the change.
import type { AnyBulkWriteOperation, ClientSession, Collection, Filter } from 'mongodb';
import { stableId } from '../common/hash.js';
import { SYSTEM } from '../mesh/caller.js';
import type { MeshNode } from '../mesh/node.js';
import { idOf, partitionOf, pathKey } from '../mesh/paths.js';
import { matcherFor } from '../mesh/query/index.js';
import type { WatchedCommit, WatchedWrite } from '../mesh/writes/watching.js';
import { isOpen, type RunRecord } from '../runs/run-record.js';
import { factOf } from '../rules/index.js';
import { caseAt } from './case.js';
import { startEvent, toPerson } from './events.js';
import type { CaseParts } from './parts.js';
import { laterBy, SWEEP_BATCH } from './timing.js';
import { eventOfTrigger } from './trigger-event.js';
import { isInForce, type Trigger } from './trigger-type.js';
import { endThoseMet, OPEN_WAIT } from './waits.js';

const MAX_TRIGGER_DEPTH = 5;

/** It holds no content, so that erasure need not look here. */
interface Noted {
  _id: string;
  /** Absent if it is the case's waits that must be looked at. */
  trigger?: string;
  key: string;
  /** The first version that it covers. All changes that await one review are covered together. */
  version: number;
  /** The last, by which a further change is noticed. */
  lastVersion: number;
  matchedBefore: boolean;
  /** A review may yet take it back, so the record counts as it stands once it is checked. */
  isTentative: boolean;
  runId?: string;
  createdAt: Date;
  lookAt: Date;
}

interface Watching {
  trigger: Trigger;
  space: string;
  matches: (node: MeshNode) => boolean;
}

export class Changes {
  private readonly watching = new WeakMap<MeshNode[], Watching[]>();
  /** Whether this process has noted anything, so that the others can spare themselves a look. */
  hasNoted = false;

  private constructor(
    private readonly parts: CaseParts,
    private readonly noted: Collection<Noted>,
  ) {}

  static async open(parts: CaseParts): Promise<Changes> {
    const noted = parts.db.collection<Noted>('record_changes', { ignoreUndefined: true });
    await noted.createIndexes([{ key: { lookAt: 1 } }, { key: { key: 1 } }]);
    return new Changes(parts, noted);
  }

  async watch({
    writes,
    instancesOf,
  }: WatchedCommit): Promise<((session: ClientSession) => Promise<void>) | undefined> {
    const records = writes.filter(({ type, version }) => type && !version.movedFrom && !version.movedTo);
    if (records.length === 0) return undefined;
    const watching = this.watchingAmong(await instancesOf('Trigger'));
    const notes = records.flatMap((write) => notesOn(write, watching));
    if (notes.length === 0) return undefined;
    this.hasNoted = true;
    return async (session) => void (await this.noted.bulkWrite(notes, { session }));
  }

  /** For records that have just been changed, or checked. */
  async lookAt(paths: string[]): Promise<void> {
    if (paths.length > 0) await this.follow({ key: { $in: paths.map(pathKey) } });
  }

  async sweep(): Promise<void> {
    while ((await this.follow({ lookAt: { $lte: new Date() } })) === SWEEP_BATCH);
  }

  private async follow(filter: Filter<Noted>): Promise<number> {
    const due = await this.noted.find(filter, { sort: { lookAt: 1 }, limit: SWEEP_BATCH }).toArray();
    for (const note of due.sort((one, other) => one.version - other.version)) {
      if (!(await this.settle(note)))
        await this.noted.updateOne({ _id: note._id }, { $set: { lookAt: laterBy(note.createdAt) } });
    }
    return due.length;
  }

  /** False if it is too early. */
  private async settle(note: Noted): Promise<boolean> {
    const { store } = this.parts;
    const mesh = store.as(SYSTEM);
    const writer = await this.firstRunOf(note.runId);
    // Until it has ended, a run for an outsider can still come to need a review.
    if (writer?.caller.confinement && isOpen(writer)) return false;
    const now = await mesh.get(note.key);
    const isTentative = note.isTentative || writer?.toReview !== undefined;
    if (isTentative && now?.unchecked) return false;

    const record = isTentative ? now : now && (await mesh.version(note.key, note.version))?.node;
    const remove = async (session?: ClientSession): Promise<boolean> =>
      (await this.noted.deleteOne({ _id: note._id, lastVersion: note.lastVersion }, { session })).deletedCount === 1;
    if (record && note.trigger === undefined)
      await endThoseMet(this.parts, record, isTentative ? new Date() : note.createdAt);
    const watching = this.watchingAmong(await store.instancesOf('Trigger')).find(
      ({ trigger }) => trigger.path === note.trigger,
    );
    if (!record || note.matchedBefore || !watching?.matches(record)) return remove();

    const before = (await mesh.version(note.key, note.version - 1))?.node;
    const facts = {
      record: factOf(record),
      before: before?.createdDate === record.createdDate ? factOf(before) : undefined,
    };
    const key = `${note.key} ${record.createdDate} ${note.version}`;
    const event = eventOfTrigger(watching.trigger, {
      key,
      facts,
      about: idOf(record.path),
      sender: writer?.sender || undefined,
    });
    const depth = (writer?.cause?.depth ?? 0) + 1;
    const stop = `Triggers have fed one another ${MAX_TRIGGER_DEPTH} times, so ${note.trigger} was not run for ${record.path}. Narrow their queries.`;
    const cause = { ...event.cause, depth, record: record.path, case: (await caseAt(mesh, record.path))?.node.path };
    return (
      (await startEvent(
        this.parts,
        { ...event, cause, outcome: depth > MAX_TRIGGER_DEPTH ? toPerson(stop) : undefined },
        remove,
      )) || remove()
    );
  }

  private async firstRunOf(_id?: string): Promise<RunRecord | null> {
    const run = _id ? await this.parts.runs.findOne({ _id }) : null;
    const [first] = run?.ancestors ?? [];
    return first ? this.parts.runs.findOne({ _id: first }) : run;
  }

  private watchingAmong(nodes: MeshNode[]): Watching[] {
    const known =
      this.watching.get(nodes) ??
      nodes.filter(isInForce).flatMap((trigger) => {
        const { change } = trigger.content.on;
        return change === undefined
          ? []
          : { trigger, space: pathKey(partitionOf(trigger.path)), matches: matcherFor(change) };
      });
    this.watching.set(nodes, known);
    return known;
  }
}

function notesOn(
  { before, version, type, isUnchecked }: WatchedWrite,
  watching: Watching[],
): AnyBulkWriteOperation<Noted>[] {
  const key = pathKey(version.path);
  const after = version.operation === 'delete' ? undefined : version.node;
  const note = (trigger?: string, matchedBefore = false): AnyBulkWriteOperation<Noted> => ({
    updateOne: {
      filter: { _id: stableId(trigger ?? '', key, isUnchecked ? 'unchecked' : String(version.version)) },
      update: {
        $setOnInsert: {
          trigger,
          key,
          version: version.version,
          matchedBefore,
          isTentative: isUnchecked,
          createdAt: new Date(),
        },
        $set: { lastVersion: version.version, runId: version.runId, lookAt: new Date() },
      },
      upsert: true,
    },
  });
  const notes = watching.flatMap(({ trigger, space, matches }) => {
    if (space !== partitionOf(key)) return [];
    const isMatch = after?.state === 'Active' && matches(after);
    // Only an unchecked change has to be noted when it leaves the query, since it may be taken back.
    if (!isMatch && !isUnchecked) return [];
    const wasMatch = before?.state === 'Active' && matches(before);
    return isMatch === wasMatch ? [] : note(trigger.path, wasMatch);
  });
  return type?.parties && before && after ? [...notes, note()] : notes;
}

/** Takes what belongs to a case along when it is moved. */
export function followMoves(
  parts: CaseParts,
  { writes }: WatchedCommit,
): ((session: ClientSession) => Promise<void>) | undefined {
  const moves = writes.flatMap(({ type, version: { path, movedFrom } }) =>
    type?.parties && movedFrom ? { from: pathKey(movedFrom.path), caseKey: pathKey(path), path } : [],
  );
  if (moves.length === 0) return undefined;
  return async (session) => {
    for (const { from, caseKey } of moves) {
      const slot = { $concat: [{ $literal: caseKey }, { $substrCP: ['$slot', [...from].length, 2_000] }] };
      await parts.waits.updateMany({ caseKey: from, ...OPEN_WAIT }, [{ $set: { slot } }], { session });
      for (const collection of [parts.waits, parts.links, parts.guests, parts.notes] as unknown as Collection[]) {
        await collection.updateMany({ caseKey: from }, { $set: { caseKey } }, { session });
      }
    }
  };
}
