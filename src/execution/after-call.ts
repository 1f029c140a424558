// What some calls need once they have been made.
import { stableId } from '../common/hash.js';
import type { EmailContent } from '../mail/email.js';
import { SYSTEM } from '../mesh/caller.js';
import { idOf } from '../mesh/paths.js';
import { isOpen, OPEN, type RunRecord } from '../runs/record.js';
import { stepId } from '../runs/step-log.js';
import { loadCall, storeResult } from './call-at-hand.js';
import { decisionOn } from './decisions.js';
import { standingOf } from './doubt.js';
import { withLooseEnds } from './loose-ends.js';
import type { Services } from './services.js';
import { amend, end, isOverruled } from './session.js';
import { requireOrder } from './step-order.js';
import { GO_ON, type CallOutcome, type CallRef, type Progress } from './wire.js';

/** Sends a stored reply, once a person agrees if the mailbox asks for that. */
export async function sendReply(services: Services, run: RunRecord, ref: CallRef): Promise<CallOutcome> {
  const { mail, lifecycle, store } = services;
  const { call, key, stored } = await loadCall(services, run, ref);
  const written = stored?.data.reply;
  if (!written) return GO_ON;
  // Its space may have been renamed since.
  const reply = { ...written, path: run.replies.find((path) => idOf(path) === idOf(written.path)) ?? written.path };
  if (reply.delivery === 'approve') {
    const step = stepId(run, `${key}/send`);
    const decision = decisionOn(run, step);
    if (!decision) {
      const reason = 'This mailbox sends a reply only after approval.';
      await lifecycle.pause(run, {
        step,
        tool: call.name,
        input: JSON.stringify(call.input),
        reason,
        reply: reply.path,
      });
      return { next: 'wait' };
    }
    if (!decision.approved) {
      await mail.withdraw(reply.path);
      return GO_ON;
    }
  }
  if (reply.delivery === 'approve' || isOverruled(run, stored)) await mail.release(reply.path);
  const status = await mail.deliver(reply.path);
  if (status === 'Sent') return GO_ON;
  const email = await store.as(SYSTEM).get<EmailContent>(reply.path);
  // A person has discarded it.
  if (!email) return GO_ON;
  const summary =
    status === 'Unknown'
      ? `The connection broke while ${reply.path} was being sent, so it may or may not have arrived. Check, and settle it.`
      : `The reply ${reply.path} could not be sent. ${email.content?.problem ?? ''} Retry the run to send it again.`;
  return end(services, run, { status: 'escalated', summary });
}

/** Makes a delegate's final answer the result of the call that asked for it, or has its workflow replaced. */
export async function collectAnswer(
  services: Services,
  run: RunRecord,
  ref: CallRef,
  childId: string,
): Promise<CallOutcome> {
  const { runs, steering, store } = services;
  const at = await loadCall(services, run, ref);
  const child = childId === stableId(stepId(run, at.key)) ? await runs.findOne({ _id: childId }) : undefined;
  requireOrder(child);
  if (isOpen(child)) {
    await runs.updateOne({ _id: childId, execution: child.execution, ...OPEN }, { $inc: { execution: 1 } });
    return { next: 'await-child', child: { runId: childId, execution: child.execution + 1 } };
  }
  const summary = child.summary ?? '';
  // The run must see the pages that its delegate has just written for it.
  if (child.wrote.length && !run.caller.confinement) await amend(services, run, { rulesAsOf: store.now() });
  const outcome = await storeResult(
    services,
    at,
    child.status === 'done'
      ? { text: summary, startedRun: childId }
      : { text: `Error: the delegate's run ended as ${child.status}. ${summary}`, isError: true, startedRun: childId },
    { read: child.read.map(({ path, version }) => ({ path, version })) },
  );
  // A person who would not vouch for the sender to the delegate has stopped all the work for this mail.
  const { ending } = run.doubt ? await standingOf(services, (await runs.findOne({ _id: run._id })) ?? run) : {};
  if (!ending) return outcome;
  const ended = await end(services, run, ending);
  await steering.stop(run, ending.summary);
  return ended;
}

export async function endAtCall(services: Services, run: RunRecord, ref: CallRef): Promise<Progress> {
  const { stored, transcript } = await loadCall(services, run, ref);
  const ends = stored?.data.ends;
  return ends ? end(services, run, await withLooseEnds(services, run, transcript, ends)) : GO_ON;
}
