// What a mail's run lets out: the calls that it held back, and then its reply.
import { describeUnsent, emailNamespace } from '../../mail/email.js';
import type { EmailContent } from '../../mail/index.js';
import { SYSTEM } from '../../mesh/caller.js';
import { idOf, joinPath } from '../../mesh/paths.js';
import { isSettled, isUnderReview, mailboxKeyOf, undiscarded, type Ending } from '../../runs/run-record.js';
import { heldCalls } from '../../runs/entry-data.js';
import { entryId, type EntryHead } from '../../runs/entry-log.js';
import * as to from '../../runs/transitions.js';
import type { Powers } from '../begin.js';
import { startCall, type CallEntry } from '../calls/make-call.js';
import type { Course } from '../course.js';
import { saveAll } from '../ending.js';
import { doesCorrectionStand } from './redo.js';

const APPROVAL = 'This mailbox sends a reply only after approval.';

/** Gives the run's ending, or nothing if it has been left for a person to confirm. */
export async function releaseOrHold(course: Course, powers: Powers, ending: Ending): Promise<Ending | undefined> {
  const { services, journal } = course;
  if (!isUnderReview(course.run)) return release(course, powers, ending);
  await saveAll(course);
  const { run } = course;
  const tally = journal.tally();
  if (await doesCorrectionStand(course)) {
    await course.change(to.standCorrected(tally, ending));
    return release(course, powers, ending);
  }

  const [draft] = tally.replies.slice(-1);
  const { content } = draft ? await services.mail.mailbox(mailboxKeyOf(run)) : {};
  const reply = draft && content?.replies === 'approve' && (await services.store.as(SYSTEM).get<EmailContent>(draft));
  if (reply && reply.content?.status === 'Draft') {
    const input = JSON.stringify({ body: reply.content.body });
    const pending = {
      step: entryId(run, `send-${run.execution}`),
      tool: 'Reply',
      input,
      reason: APPROVAL,
      reply: reply.path,
    };
    await services.lifecycle.awaitReview(run, pending, tally, ending);
  } else await services.lifecycle.finish(run, ending, { tally, isConcluded: true });
  return undefined;
}

async function release(course: Course, powers: Powers, ending: Ending): Promise<Ending> {
  const { services, run, journal } = course;
  // A run that is done again may no longer need the review that its earlier pass marked its records for.
  if (isSettled(run) || run.pass > 1) await services.store.clearUnchecked(run._id);
  const faults = isSettled(run) ? await makeHeldCalls(course, powers) : [];
  for (const { key, mails = [] } of faults.length > 0 ? [] : journal.all()) {
    for (const path of mails) {
      const fault = await send(course, key, path);
      if (fault !== undefined) faults.push(fault);
    }
  }
  // The reply may well say that those calls were made, and those mails sent.
  if (faults.length > 0 && journal.tally().replies.length > 0) faults.push('Its reply has not been sent.');
  for (const { key, reply } of faults.length > 0 ? [] : journal.all()) {
    const fault = reply && undiscarded(run, [reply]).length > 0 && (await send(course, key, reply));
    if (fault) faults.push(fault);
  }
  if (faults.length === 0) {
    if (run.concluded) await course.change(to.forgetConclusion());
    return ending;
  }
  const reasons = ending.status === 'escalated' ? [ending.summary, ...faults] : faults;
  return { ...ending, status: 'escalated', summary: reasons.join('\n\n'), needsPerson: true };
}

async function makeHeldCalls(course: Course, powers: Powers): Promise<string[]> {
  for (const { key, shown, data } of heldCalls(await course.services.entries.of(course.run))) {
    const call = { name: data.held.name, input: shown?.input };
    const entry = await course.retrying(
      `${key}/released`,
      (made: CallEntry) => made.shown?.isError === true && !made.data.isUnknown,
      async (own) =>
        (await startCall(course, own, call, { powers, offers: [data.held], releases: key, isStep: data.isStep }))(),
    );
    if (entry.shown?.isError && !course.isOverruled(entry))
      return [entry.data.handOver ?? `${call.name} failed. ${entry.shown.text}`];
  }
  return [];
}

/** Gives what is wrong, if it has not gone out. The Email keeps the state of the sending, so no entry does. */
async function send(course: Course, key: string, stored: string): Promise<string | undefined> {
  const { mail, store } = course.services;
  const entry = course.journal.all().find((head) => head.key === key) as EntryHead;
  const isReply = entry.reply === stored;
  const label = isReply ? 'Send the reply' : 'Send a mail';
  await course.awaitLeave({ label, pace: 'slow' });
  const { run } = course;
  // Its space may have been renamed since.
  const path = joinPath(emailNamespace(run.caller.confinement?.space ?? run.space), idOf(stored));
  if (isSettled(run)) {
    const edited = isReply ? run.editedReply : run.editedMails?.find(({ id }) => id === idOf(path))?.body;
    if (edited) await mail.rewrite(path, edited);
    if (!(await mail.mailbox(mailboxKeyOf(run))).content.smtp) return undefined;
  }
  // A mail to a party stays a draft to the end of its run, which may come to need a review after all.
  const isDraft =
    !isReply && !isSettled(run) && (await store.as(SYSTEM).get<EmailContent>(path))?.content?.status === 'Draft';
  const mayRelease = isSettled(run) || ((isDraft || course.isOverruled(entry)) && !isUnderReview(run));
  if (mayRelease) await mail.release(path, { by: run.reviewed?.by });

  const status = await course.traced(label, () => mail.deliver(path));
  if (status === 'Gone' || (status === 'Sent' && isReply)) return undefined;
  const content = (await store.as(SYSTEM).get<EmailContent>(path))?.content;
  return status === 'Sent'
    ? content?.problem && `${path}: ${content.problem}`
    : content && describeUnsent(path, content);
}
