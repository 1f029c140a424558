// Whether what a run does must wait for a person's verdict.
import type { MailboxContent } from '../mail/index.js';
import { sendsFor } from '../mail/mailbox.js';
import { hasMandate, isSettled, isUnderReview, mailboxKeyOf, type RunRecord } from '../runs/run-record.js';
import { restoreWarnings } from '../runs/restored.js';
import * as to from '../runs/transitions.js';
import { apply } from '../runs/transitions.js';
import { firstRunOf } from './calls/doubt.js';
import type { Course } from './course.js';

const BUILT_ON_UNCHECKED = 'It used a record that nobody has checked yet.';
const USED_SCAN =
  'It used text that OCR read from a scan or photo. OCR misreads digits: compare the values with the file.';

/** The mail's run whose review covers this one: itself, or the one that delegated to it. */
function reviewedRunOf({ _id, kind, caller, ancestors, delegationDepth }: RunRecord): string | undefined {
  if (hasMandate({ kind })) return _id;
  return caller.confinement && delegationDepth === ancestors.length ? ancestors[0] : undefined;
}

/** The mark for the records that the run writes. */
export function markOf(run: RunRecord): string | undefined {
  return isUnderReview(run) ? reviewedRunOf(run) : undefined;
}

/** From here on its effects wait, and what it has written so far is marked. */
export async function requireReview(course: Course, reason: string, dependsOn: string[] = []): Promise<void> {
  const { run, journal, services, world } = course;
  const isKnown = run.toReview?.includes(reason) && dependsOn.every((id) => run.dependsOn?.includes(id));
  if (!world.isReviewed || isSettled(run) || isKnown) return;

  const reviewedId = reviewedRunOf(run);
  const reviewed = reviewedId === run._id ? run : reviewedId && (await services.runs.findOne({ _id: reviewedId }));
  if (reviewed && !isUnderReview(reviewed)) {
    const delegates = await services.runs
      .find({ ancestors: reviewed._id, order: { $gte: reviewed.beganAt } })
      .toArray();
    const others = [reviewed, ...delegates].filter(
      (other) => other._id !== run._id && reviewedRunOf(other) === reviewedId,
    );
    const tallies = [journal.tally(), ...(await Promise.all(others.map((other) => services.entries.tally(other))))];
    await services.store.markUnchecked(
      reviewed._id,
      tallies.flatMap(({ wrote }) => wrote.map(({ path }) => path)),
    );
  }
  if (reviewed && reviewed !== run) await apply(services.runs, reviewed, to.requireReview(reason, dependsOn));
  await course.change(to.requireReview(reason, dependsOn));
}

/** Work for a mail that uses an unchecked record is reviewed too, after the run that wrote it. */
export async function buildOn(course: Course, paths: string[]): Promise<void> {
  const { run, services, world } = course;
  if (!world.isReviewed || !run.caller.confinement || run.kind === 'afterImport' || isSettled(run)) return;
  const writers = (await services.store.uncheckedBy(paths)).filter((id) => id !== reviewedRunOf(run));
  if (writers.length === 0) return;
  // Two runs that waited for each other could never be confirmed.
  const { order } = await firstRunOf(services, run);
  const earlier = await services.runs.distinct('_id', { _id: { $in: writers }, order: { $lt: order } });
  await requireReview(course, BUILT_ON_UNCHECKED, earlier);
}

/** Work for a mail that has used OCR's text is reviewed, whatever its mailbox says. */
export async function reviewScan(course: Course): Promise<void> {
  if (reviewedRunOf(course.run)) await requireReview(course, USED_SCAN);
}

/** Why the mailbox, as it is now, has a person confirm a mail with these purposes. Empty if it does not. */
export function reasonsOfMailbox({ replies = 'draft' }: MailboxContent, isTrusted: boolean): string[] {
  if (replies === 'send' || isTrusted) return [];
  return [
    `This mailbox sends ${replies === 'approve' ? 'a reply only after approval' : 'nothing before a person has confirmed it'}.`,
  ];
}

/** Asked again before anything leaves, since a team that stops its mailbox from sending means at once. */
export async function heedMailbox(course: Course): Promise<void> {
  const { run } = course;
  if (!hasMandate(run) || run.toReview?.length) return;
  for (const reason of await mailboxsReasons(course, run.purposes)) await requireReview(course, reason);
}

/** A trigger that has no mailbox is not reviewed, except after a restore. */
export async function mailboxsReasons({ run, services, world }: Course, purposes?: string[]): Promise<string[]> {
  if (!world.isReviewed) return [];
  const restored = await restoreWarnings(services, run);
  if (!run.mailbox) return restored;
  const { content } = await services.mail.mailbox(mailboxKeyOf(run));
  const forwarded = run.forwardedBy
    ? [`${run.forwardedBy} forwarded it, and only its text says that it is from ${run.sender}.`]
    : [];
  return [...reasonsOfMailbox(content, sendsFor(content, purposes)), ...forwarded, ...restored];
}
