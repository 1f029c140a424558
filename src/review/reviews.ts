import { setTimeout as sleep } from 'node:timers/promises';
import { MeshflowError } from '../common/errors.js';
import { sweepEach } from '../common/mongodb/sweep.js';
import { checkedBody } from '../mail/outbound/outbox.js';
import { purposesOf } from '../mail/purposes.js';
import { getEmail, type EmailNode } from '../mail/read-thread.js';
import { answersByHand } from '../mail/thread-since.js';
import { SYSTEM, type Caller } from '../mesh/caller.js';
import { cleanPath, samePath } from '../mesh/paths.js';
import {
  hasMandate,
  isBeingUndone,
  isExample,
  isOpen,
  isUnderReview,
  type RunRecord,
  unconfirmedAmong,
} from '../runs/run-record.js';
import { redoOf } from '../runs/redo.js';
import type { Run } from '../runs/run-schema.js';
import type { Decision } from '../runs/run-service.js';
import { laneOf, LOOK_AGAIN_MS, requireApproving, requireSteering, signature } from '../runs/steering.js';
import { heldCalls } from '../runs/entry-data.js';
import * as to from '../runs/transitions.js';
import { apply, type Signed, type Transition } from '../runs/transitions.js';
import type { Viewer } from '../runs/visibility.js';
import { answerHandOver } from './answer-hand-over.js';
import { cardOf } from './build-card.js';
import type { Card, Verdict } from './card.js';
import { checkCorrections, redoFor } from './corrections.js';
import type { ReviewParts } from './parts.js';
import { recheckIfChanged } from './recheck.js';
import { draftOf, editsOfMails } from './replies.js';
import { settle, startThoseBehind } from './settle.js';

/** How long a verdict waits for the run to do what follows from it. */
const PATIENCE_SECONDS = 30;

/** What people do with a run that awaits review, and with its reply. Each act is stored first, and finished by `settle`. */
export class Reviews {
  constructor(private readonly parts: ReviewParts) {}

  async card(caller: Caller, runId: string): Promise<Card> {
    const viewer = this.parts.viewerFor(caller);
    const run = await this.parts.queries.record(viewer, runId);
    if (!hasMandate(run)) throw new MeshflowError('not_found', `Run ${runId} has no review, since a user started it.`);
    if (await viewer.readsAllOf(run)) return cardOf(this.parts, viewer, run);
    throw new MeshflowError('forbidden', `Run ${runId} used nodes that you may not read. Leave it to someone who may.`);
  }

  async give(caller: Caller, runId: string, verdict: Verdict): Promise<Run> {
    const { queries } = this.parts;
    const viewer = this.parts.viewerFor(caller);
    const run = await queries.record(viewer, runId);
    await requireSteering(viewer, run);
    checkForm(verdict);
    if (run.review !== 'open' && !(verdict.purpose && maySortAgain(run))) throw notOpen(run);
    if (verdict.stamp && verdict.stamp !== (await cardOf(this.parts, viewer, run)).stamp) {
      throw new MeshflowError(
        'conflict',
        'Something has changed since you opened this card, so nothing was done. Look at it again.',
      );
    }

    const reviewed = { ...signature(viewer), note: verdict.note };
    const transition = await (verdict.verdict === 'confirm'
      ? this.confirming(viewer, run, verdict, reviewed)
      : this.refusing(viewer, run, verdict, reviewed));
    if (!(await apply(this.parts.runs, run, transition))) throw notOpen(await queries.record(viewer, runId));
    if (run.lane) await this.parts.dispatcher.advance(run.lane);
    await settle(this.parts, run);
    await queries.wait(viewer, runId, PATIENCE_SECONDS);
    await settle(this.parts, await queries.record(viewer, runId));
    await startThoseBehind(this.parts, { behind: runId });
    return viewer.run(await queries.record(viewer, runId));
  }

  /** On a reply that waits, an approval confirms the run, and a rejection discards the reply. */
  async decide(caller: Caller, runId: string, decision: Decision): Promise<Run> {
    const { queries, steering } = this.parts;
    const viewer = this.parts.viewerFor(caller);
    const run = await queries.record(viewer, runId);
    const { approved, note, step } = decision;
    if (approved) await requireApproving(viewer, run);
    if (approved && (await recheckIfChanged(this.parts, viewer, run, decision)))
      return viewer.run(await queries.record(viewer, runId));
    if (!run.pending?.reply || (step !== undefined && step !== run.pending.step))
      await steering.decide(viewer, run, decision);
    else if (approved) return this.give(caller, runId, { verdict: 'confirm', note });
    else {
      await requireSteering(viewer, run);
      await this.dropDraft(run, run.pending.reply, { ...signature(viewer), note });
    }
    return viewer.run(await queries.record(viewer, runId));
  }

  /** Sending a run's draft confirms the run. */
  async send(caller: Caller, replyPath: string, body?: string): Promise<EmailNode> {
    const { mail, store } = this.parts;
    const { reply, run } = await this.replyAt(caller, replyPath);
    if (!run || !isUnderReview(run) || run.undone) return mail.send(caller, replyPath, body);
    await mail.requireSending(reply);
    const isReply = run.replies.includes(reply.path);
    await this.give(caller, run._id, {
      verdict: 'confirm',
      ...(isReply ? { reply: body } : { mails: body ? [{ path: reply.path, body }] : [] }),
    });
    return getEmail(store.as(caller), reply.path);
  }

  /** The mail is then somebody's to answer. */
  async discard(caller: Caller, replyPath: string): Promise<void> {
    const { mail, runs } = this.parts;
    const { reply, run } = await this.replyAt(caller, replyPath);
    const signed = signature(this.parts.viewerFor(caller));
    if (run?.mails?.includes(reply.path))
      return mail.discard(caller, replyPath).then(() => this.parts.cases.goOnAfter(run));
    if (run?.review === 'open') return this.dropDraft(run, reply.path, signed);
    if (run && isOpen(run) && isUnderReview(run)) throw notOpen(run);
    await mail.discard(caller, replyPath);
    if (
      !run?.replies.includes(reply.path) ||
      isOpen(run) ||
      run.undone ||
      (await answersByHand(this.parts.store.as(SYSTEM), run)).length > 0
    )
      return;
    await apply(runs, run, to.leaveUnanswered(run, signed, false));
  }

  /** A person's own answer settles a mail that was left for want of one. */
  async answer(
    caller: Caller,
    emailPath: string,
    text: { body: string; key?: string; run?: string },
  ): Promise<EmailNode> {
    if (text.run !== undefined) return answerHandOver(this.parts, caller, emailPath, { ...text, run: text.run });
    const { mail, runs } = this.parts;
    const reply = await mail.answer(caller, emailPath, text);
    const run = await runs.findOne({
      thread: reply.content.threadPath,
      email: reply.content.replyTo,
      isUnanswered: true,
    });
    const handled = { ...signature(this.parts.viewerFor(caller)), note: 'Answered by hand.' };
    if (run && !isOpen(run) && !run.undone?.leftAlone.length) await apply(runs, run, to.markHandled(handled));
    return reply;
  }

  async pin(caller: Caller, runId: string, isPinned: boolean): Promise<Run> {
    const viewer = this.parts.viewerFor(caller);
    const run = await this.parts.queries.record(viewer, runId);
    await requireSteering(viewer, run);
    if (isPinned && !isExample(run))
      throw new MeshflowError(
        'conflict',
        `Run ${runId} is no example, since nobody has reviewed its mail. Review it first.`,
      );
    if (!(await apply(this.parts.runs, run, to.pin(isPinned))))
      throw new MeshflowError('conflict', `Run ${runId} has changed meanwhile. Read it again to see how it stands.`);
    return viewer.run(run);
  }

  /** For a run whose review an undo has ended. It waits for the runs that built on it and are still at work. */
  async settle({ _id }: RunRecord): Promise<void> {
    const { runs } = this.parts;
    for (let run = await runs.findOne({ _id }); run && isBeingUndone(run); run = await runs.findOne({ _id })) {
      await settle(this.parts, run);
      if (run.settleAt) await sleep(LOOK_AGAIN_MS);
    }
  }

  /** Finishes what a crash has left of any verdict. Safe to call often, from any process. */
  async sweep(): Promise<void> {
    const due = await this.parts.runs.find({ settleAt: { $lte: new Date() } }).toArray();
    await sweepEach(due, (run) => settle(this.parts, run)).finally(() =>
      startThoseBehind(this.parts, { behind: { $exists: true } }),
    );
  }

  private async confirming(viewer: Viewer, run: RunRecord, verdict: Verdict, reviewed: Signed): Promise<Transition> {
    const { runs, entries, store } = this.parts;
    const [first] = await unconfirmedAmong(runs, run.dependsOn);
    if (first) {
      throw new MeshflowError(
        'conflict',
        `Run ${run._id} used a record of run ${first._id}, which nobody has confirmed yet. Review that one first.`,
      );
    }
    const draft = await draftOf(store.as(SYSTEM), run);
    const given = verdict.reply === undefined ? undefined : checkedBody(verdict.reply);
    const reply = given === draft?.content.body ? undefined : given;
    const stored = await entries.of(run);
    const editedMails = editsOfMails(run, verdict);
    if (verdict.corrections?.length || verdict.facts?.length) {
      await checkCorrections(this.parts, viewer.caller, run, verdict);
      const redo = await redoFor(this.parts, run, verdict);
      return to.setBack(
        run,
        { ...redo, reply, verdict: { kind: 'correct', by: viewer.caller, note: verdict.note } },
        { reviewed },
      );
    }
    const needsWorkflow =
      run.concluded !== undefined && (isOpen(run) || heldCalls(stored).length > 0 || run.mails !== undefined);
    const state =
      reply === undefined && !editedMails && redoOf(run)?.verdict?.kind !== 'correct' ? 'confirmed' : 'corrected';
    return to.confirm(run, state, reviewed, { lane: needsWorkflow ? laneOf(run) : undefined, reply, editedMails });
  }

  private async refusing(
    viewer: Viewer,
    run: RunRecord,
    { purpose: named, note }: Verdict,
    reviewed: Signed,
  ): Promise<Transition> {
    const purposes = named === undefined ? [] : await purposesOf(this.parts.store.as(SYSTEM), run.space);
    const purpose = purposes.find(
      ({ id, path }) => samePath(id, named ?? '') || samePath(path, cleanPath(named ?? '')),
    )?.id;
    if (named !== undefined && !purpose) {
      throw new MeshflowError(
        'invalid_input',
        `There is no purpose '${named}'. There are: ${purposes.map(({ id }) => id).join(', ')}.`,
      );
    }
    if (purpose && !run.email)
      throw new MeshflowError('conflict', `Run ${run._id} has no stored message to handle again.`);
    const nothing = { pinned: [], patches: [], kept: [], hidden: [], handedOver: [] };
    return to.setBack(run, { ...nothing, purpose, verdict: { kind: 'refuse', by: viewer.caller, note } }, { reviewed });
  }

  /** The run is changed first, so that a rival's confirmation either has come before or finds no draft to send. */
  private async dropDraft(run: RunRecord, path: string, signed: Signed): Promise<void> {
    const { runs, entries, store, mail } = this.parts;
    const isAnswered = (await answersByHand(store.as(SYSTEM), run)).length > 0;
    const hasMore = (await entries.heads(run._id)).some(
      ({ pass, wrote, acts }) => pass === run.pass && (acts ?? wrote?.length),
    );
    if (!(await apply(runs, run, to.leaveUnanswered(run, signed, hasMore, isAnswered)))) {
      throw notOpen((await runs.findOne({ _id: run._id })) ?? run);
    }
    await mail.withdraw(path);
  }

  private async replyAt(caller: Caller, path: string): Promise<{ reply: EmailNode; run?: RunRecord }> {
    const { store, mail, runs } = this.parts;
    const reply = await getEmail(store.as(caller), cleanPath(path));
    // Whoever may not act on it is told so by the mail service.
    const mayAct = await store.as(caller).can('Update', reply.path);
    const isUnsent = reply.content.status === 'Draft' || reply.content.status === 'Failed';
    const runId = mayAct && isUnsent ? await mail.runOf(reply.path) : undefined;
    return { reply, run: (runId && (await runs.findOne({ _id: runId }))) || undefined };
  }
}

function checkForm({ verdict, corrections, facts, reply, purpose }: Verdict): void {
  if (verdict === 'confirm' && purpose !== undefined) {
    throw new MeshflowError(
      'invalid_input',
      'A `purpose` goes with the verdict `refuse`, which handles the mail again as that.',
    );
  }
  if (verdict === 'refuse' && (corrections?.length || facts?.length || reply !== undefined)) {
    throw new MeshflowError(
      'invalid_input',
      'Corrections and a `reply` go with the verdict `confirm`. A refusal undoes the run.',
    );
  }
}

/** A mail that has led to nothing can be given a purpose, although there is nothing to review. */
function maySortAgain(run: RunRecord): boolean {
  const isUntouched = run.undone
    ? run.undone.leftAlone.length === 0
    : !run.hasActed && run.wrote.length + run.replies.length === 0;
  return run.kind === 'mail' && !isOpen(run) && isUntouched;
}

function notOpen({ _id, review, reviewed, status, toReview }: RunRecord): MeshflowError {
  if (status === 'running' && toReview) {
    const cause = reviewed ? `${reviewed.by} has already given a verdict on run ${_id}, which` : `Run ${_id}`;
    return new MeshflowError('conflict', `${cause} is still at work. Nothing was done.`);
  }
  if (review && review !== 'open') {
    return new MeshflowError(
      'conflict',
      `${reviewed?.by ?? 'Someone'} has already ${review} run ${_id}. Nothing was done a second time.`,
    );
  }
  const why = review
    ? 'has changed meanwhile'
    : status === 'waiting'
      ? 'waits for the approval of a call'
      : 'does not await a review';
  return new MeshflowError('conflict', `Run ${_id} ${why}. Read it again to see how it stands.`);
}
