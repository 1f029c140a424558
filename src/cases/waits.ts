// A wait from its step to its end. `clocks.ts` times it.
import type { ClientSession, Filter, UpdateFilter } from 'mongodb';
import { MeshflowError } from '../common/errors.js';
import { isObject } from '../common/json.js';
import { SYSTEM } from '../mesh/caller.js';
import { pathKey } from '../mesh/paths.js';
import { matchesNode } from '../mesh/query/index.js';
import { unlessDuplicate } from '../common/mongodb/duplicate-key.js';
import type { RunRecord } from '../runs/run-record.js';
import type { Case } from './case.js';
import type { CaseParts } from './parts.js';
import type { Wait } from './records.js';

export const OPEN_WAIT = { slot: { $exists: true } } as const;
const NO_LONGER_NEEDED = 'The case no longer needs it.';

export const slotOf = (caseKey: string, from = ''): string => `${caseKey} ${pathKey(from)}`;

export const awaitedIn = (from: string): string => (from.includes('/') ? `a call of ${from}` : `the ${from}`);

export function describeWait({ from, within }: Pick<Wait, 'from' | 'within'>): string {
  return `The case waits ${within}${from ? ` for ${awaitedIn(from)}` : ''}.`;
}

export type NewWait = Omit<Wait, 'state' | 'slot' | 'createdAt'>;

/** Takes the place of the case's open wait for the same `from`. Safe to repeat, also when its run is done again. */
export async function setWait({ db, waits }: CaseParts, wait: NewWait): Promise<void> {
  const slot = slotOf(wait.caseKey, wait.from);
  const set = async (session: ClientSession): Promise<void> => {
    if (await waits.findOne({ _id: wait._id }, { session })) return;
    const old = await waits.findOne({ slot }, { session });
    if (old && wait.isByModel && !old.isByModel) {
      throw new MeshflowError(
        'forbidden',
        'A step has set such a wait already, and only a step or a person can change it.',
      );
    }
    if (old)
      await waits.updateOne(
        { _id: old._id },
        closing('ended', { ending: 'A new wait took its place.', replacedBy: wait.runId }),
        { session },
      );
    await waits.insertOne({ ...wait, slot, state: 'set', createdAt: new Date(), lookAt: new Date() }, { session });
  };
  while (!(await unlessDuplicate(db.client.withSession((session) => session.withTransaction(set)))));
}

export function closing(state: Wait['state'], more: Partial<Wait>): UpdateFilter<Wait> {
  return { $set: { state, endedAt: new Date(), ...more }, $unset: { slot: true, lookAt: true } };
}

/** False if it is no longer open. */
export async function answer(
  { waits }: CaseParts,
  { _id }: Wait,
  nextRun: string,
  session: ClientSession,
): Promise<boolean> {
  return (
    (await waits.updateOne({ _id, ...OPEN_WAIT }, closing('answered', { nextRun }), { session })).matchedCount === 1
  );
}

export async function endWaits({ waits }: CaseParts, filter: Filter<Wait>, ending: string): Promise<boolean> {
  return (await waits.updateMany({ ...filter, ...OPEN_WAIT }, closing('ended', { ending }))).matchedCount > 0;
}

/** The oldest for one of `froms`. */
export async function openWaitFor({ waits }: CaseParts, { node }: Case, froms: string[]): Promise<Wait | undefined> {
  const slots = froms.map((from) => slotOf(pathKey(node.path), from));
  const open = slots.length > 0 ? await waits.find({ slot: { $in: slots } }, { sort: { createdAt: 1 } }).toArray() : [];
  return open.find((wait) => !isMet(wait, node));
}

export function isMet({ until }: Wait, node: Case['node']): boolean {
  return until !== undefined && isObject(node.content) && matchesNode(node, until);
}

/** Ends the waits of a case that has come to match their `until`. */
export async function endThoseMet(parts: CaseParts, node: Case['node'], changedAt: Date): Promise<void> {
  const filter = {
    caseKey: pathKey(node.path),
    until: { $exists: true },
    createdAt: { $lte: changedAt },
    ...OPEN_WAIT,
  };
  const met = (await parts.waits.find(filter).toArray()).filter((wait) => isMet(wait, node));
  if (met.length > 0) await endWaits(parts, { _id: { $in: met.map(({ _id }) => _id) } }, NO_LONGER_NEEDED);
}

/** It looks again afterwards, since a review may take the change back in between. */
export async function endAsMet(parts: CaseParts, wait: Wait): Promise<void> {
  if (await endWaits(parts, { _id: wait._id }, NO_LONGER_NEEDED)) await reopenUnlessMet(parts, wait);
}

/** For a run whose changes have been taken back: a wait that ended through them goes on to the deadline that it had. */
export async function takeBackEndings(parts: CaseParts, run: RunRecord, paths: string[]): Promise<void> {
  const ended = { caseKey: { $in: paths.map(pathKey) }, ending: NO_LONGER_NEEDED, endedAt: { $gte: run.createdAt } };
  for await (const wait of parts.waits.find(ended)) await reopenUnlessMet(parts, wait);
}

async function reopenUnlessMet({ store, waits }: CaseParts, wait: Wait): Promise<void> {
  const node = await store.as(SYSTEM).get(wait.caseKey);
  if (node && !isMet(wait, node)) await reopen(waits, { _id: wait._id, ending: NO_LONGER_NEEDED });
}

/** For a run that is undone or done again: the waits that it set go, and those that they replaced come back. */
export async function takeBackWaits({ waits }: CaseParts, runIds: string[]): Promise<void> {
  await waits.deleteMany({ runId: { $in: runIds }, state: { $in: ['set', 'running', 'ended'] } });
  await reopen(waits, { replacedBy: { $in: runIds } });
}

/** An answer that is refused or undone was none, so its wait goes on to the deadline that it had. */
export function takeBackAnswer({ waits }: CaseParts, nextRun: string): Promise<void> {
  return reopen(waits, { nextRun, state: 'answered' });
}

/** For such an answer that is handled again. */
export async function answerAgain({ waits }: CaseParts, nextRun: string): Promise<void> {
  await waits.updateMany({ nextRun, ...OPEN_WAIT }, closing('answered', {}));
}

/** A newer wait for the same `from` stays. */
async function reopen(waits: CaseParts['waits'], filter: Filter<Wait>): Promise<void> {
  for await (const { _id, caseKey, from, dueAt } of waits.find(filter)) {
    const $set = { state: dueAt ? 'running' : 'set', slot: slotOf(caseKey, from), lookAt: new Date() } as const;
    await unlessDuplicate(
      waits.updateOne({ _id }, { $set, $unset: { replacedBy: true, ending: true, endedAt: true } }),
    );
  }
}
