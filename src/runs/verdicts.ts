// What a person's act says about the purposes of a run. It is stored with the act, since the run may soon show others.
import type { Moment } from '../mesh/node.js';
import { hasMandate, mailboxKeyOf, type RunRecord } from './run-record.js';
import { redoOf } from './redo.js';
import type { Transition } from './transitions.js';

/** It holds nothing of the mail or its sender. */
export interface Verdict {
  isRight: boolean;
  /** The run had acted with no review. */
  wasSent: boolean;
  at: Date;
  pass: number;
  purposes: string[];
  mailboxKey: string;
  rulesAsOf: Moment;
  engines: string;
}

/** The transition, with the verdict that it amounts to. */
export function judging(run: RunRecord, isConfirmed: boolean, transition: Transition): Transition {
  const { pass, purposes, rulesAsOf, approvals } = run;
  if (!isOwnWork(run) || !purposes || rulesAsOf === undefined || (isConfirmed && run.wasWrong)) return transition;
  const isRight = isConfirmed && approvals.every(({ approved }) => approved);
  const verdict: Verdict = {
    ...{ isRight, wasSent: isUnreviewed(run), at: new Date(), pass, purposes: [...new Set(purposes)] },
    ...{ mailboxKey: mailboxKeyOf(run), rulesAsOf, engines: run.engines ?? run.engine },
  };
  return {
    ...transition,
    set: { ...transition.set, ...(!isRight && { wasWrong: true }) },
    add: { ...transition.add, verdicts: [verdict] },
  };
}

/** Whether it has ended with its effects out, and nobody will look at it. */
export function mayBeSampled(run: RunRecord): boolean {
  return isOwnWork(run) && isUnreviewed(run) && run.status === 'done' && !run.needsPerson && !run.wasWrong;
}

function isUnreviewed({ review, toReview, hasActed }: RunRecord): boolean {
  return hasActed === true && review === undefined && !toReview?.length;
}

/** A pass for which a person has named the purpose or a value says nothing of what the rules do alone. */
function isOwnWork(run: RunRecord): boolean {
  if (!hasMandate(run) || run.rehearsal || !run.mailbox || !run.purposes?.length) return false;
  const { verdict, purpose, pinned = [], patches = [] } = redoOf(run) ?? {};
  return !verdict && !purpose && patches.length === 0 && pinned.every((facts) => Object.keys(facts ?? {}).length === 0);
}
