// The run of one mail of a trial: how it comes to be, what it has done, and how it goes.
import { MeshflowError } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { doubleOf } from '../../hindsight/doubles.js';
import { familyOf } from '../../hindsight/family.js';
import { outcomeOf, type WrittenRecord } from '../../hindsight/outcome.js';
import { budgetOf } from '../../hindsight/rehearsals.js';
import type { Mailbox } from '../../mail/mailbox.js';
import type { PastThread } from '../../mail/past/past-mail.js';
import type { Moment } from '../../mesh/node.js';
import { partitionOf, samePath } from '../../mesh/paths.js';
import { isOpen, LIVE, type Ending, type RunRecord } from '../../runs/run-record.js';
import { mailRecord } from '../../runs/starter.js';
import { sortingOf } from '../../runs/entry-data.js';
import type { Details, HeldMail, Result, TrialParts } from './records.js';

const FAMILY_POLL_MS = 200;
const OUT_OF_BUDGET = /^The next model call could pass the budget of \$([\d.e-]+)\./;
/** How a double fails at an outside call whose answer the next step needs. */
const NEEDS_OUTSIDE = /^Not comparable: it would call (\S+) /;

export interface Setting {
  /** That of the double and of its view. */
  id: string;
  jobId: string;
  /** The moment that counts as today. */
  asOf: Moment;
  budgetUsd?: number;
  mailbox: Mailbox;
  earlier?: RunRecord['earlier'];
}

/** Stores the double, unless the mail ends before any step. Safe to repeat. */
export async function storeDouble(
  parts: TrialParts,
  { sender }: HeldMail,
  thread: PastThread,
  { id, jobId, asOf, budgetUsd, mailbox, earlier }: Setting,
): Promise<Result | undefined> {
  const { mail, runs, starter } = parts;
  const budget = budgetOf(jobId, { budgetUsd });
  const arrival = await mail.past.arrivalOf(mailbox, thread.last.message, sender);
  const original = arrival?.email ? await runs.findOne({ _id: arrival._id, ...LIVE }) : null;
  if (original?.beganAt && samePath(original.space, partitionOf(mailbox.path))) {
    // On today's records it would meet its own. What people approved then is not the rules' doing.
    const rehearsal = { id: jobId, view: { id, asOf: original.beganAt, rulesAsOf: asOf }, isBaseline: true };
    await doubleOf(parts, { ...original, approvals: [] }, { rehearsal, budget });
    return undefined;
  }

  const view = { id, asOf };
  const request = await mail.past.lay(mailbox, view, thread);
  // An ending that knows of a case may name it.
  const used = [request.outsiderTo ?? [], request.cause?.case ?? []].flat();
  if (request.outcome) return { ...endingOf(request.outcome), purposes: [], costUsd: 0, used };
  const { order, engine } = starter.record({ _id: id, kind: 'mail', title: '', home: '', caller: request.caller });
  // With no lane it holds up no live mail of its sender.
  const { lane, ...run } = mailRecord({ ...request, id }, { order, engine });
  await starter.store({
    ...{ ...run, launched: true, earlier, rehearsal: { id: jobId, view, isBaseline: true } },
    budgets: [budget],
  });
  return undefined;
}

/** Fails in a way that passes, for as long as runs that the double started are at work. */
export async function resultOf(parts: TrialParts, id: string, budgetUsd?: number): Promise<Result> {
  const run = await parts.runs.findOne({ _id: id });
  if (!run) return unknown('Its run was lost. Run the trial again.');
  const family = await familyOf(parts.runs, run);
  if (family.slice(1).some(isOpen))
    throw new MeshflowError('unavailable', 'Runs that it started are still at work.', { retryAfterMs: FAMILY_POLL_MS });

  const { records, replies, calls = [], acts = [] } = await outcomeOf(parts, family);
  const details: Details = {
    records: records.map((record) => ({ path: record.path, created: record.created, values: valuesOf(record) })),
    replies: replies.map(({ body }) => body),
    calls: [...calls, ...acts.map((act) => JSON.stringify(act))],
  };
  const touched = family.flatMap(({ read, wrote }) => [...read, ...wrote].map(({ path }) => path));
  const named = [run.outsiderTo, run.cause?.case, run.original && run.email].flatMap((path) => path ?? []);
  const ending = endingOf(run, budgetUsd);
  const requests = run.purposes ? [] : (sortingOf(await parts.entries.of(run))?.requests ?? []);
  const hasNoPurpose =
    ending.outcome === 'handedOver' && requests.length > 0 && !requests.some(({ purpose }) => purpose);
  return {
    ...ending,
    ...(hasNoPurpose && { outcome: 'noPurpose' }),
    purposes: [...new Set(run.purposes)],
    costUsd: family.reduce((sum, { usage }) => sum + usage.costUsd, 0),
    wroteRecords: records.length > 0,
    wasHandled: run.original && true,
    used: [...new Set([...touched, ...named])],
    details: JSON.stringify(details),
  };
}

export const unknown = (reason: string): Result => ({ outcome: 'unknown', reason, purposes: [], costUsd: 0, used: [] });

function endingOf(
  { status, summary = '', setAside, needsPerson }: Ending | RunRecord,
  budgetUsd?: number,
): Pick<Result, 'outcome' | 'reason'> {
  if (setAside) return { outcome: 'setAside', reason: setAside };
  if (status === 'done' && !needsPerson) return { outcome: 'handled' };
  if (status === 'done' || status === 'escalated') return { outcome: 'handedOver', reason: summary };
  if (status !== 'failed') return { outcome: 'unknown', reason: 'It was stopped midway.' };
  if (Number(OUT_OF_BUDGET.exec(summary)?.[1]) === budgetUsd)
    return { outcome: 'unknown', reason: "The trial's budget was used up. Run it again with a higher one." };
  const tool = NEEDS_OUTSIDE.exec(summary)?.[1];
  return {
    outcome: 'unknown',
    reason: tool ? `It needs an answer from ${tool}, and a trial calls nothing outside.` : summary,
  };
}

/** Of a record that was there, only what changed. */
function valuesOf({ before, after }: WrittenRecord): Record<string, unknown> {
  const [old, now] = [before, after].map((node) => (isObject(node?.content) ? node.content : {}));
  return Object.fromEntries(
    Object.entries(now ?? {}).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(old?.[name])),
  );
}

/** Safe to repeat, and for a double that was never stored. */
export async function clearDouble({ runs, entries, steering, store }: TrialParts, id: string): Promise<void> {
  const family = await runs.find({ $or: [{ _id: id }, { ancestors: id }], rehearsal: { $exists: true } }).toArray();
  for (const run of family.filter(isOpen)) await steering.stop(run, 'Its trial was stopped.');
  const ids = family.map(({ _id }) => _id);
  await store.dropView(id, { withFiles: true });
  await entries.remove([id, ...ids]);
  await runs.deleteMany({ _id: { $in: ids } });
}
