// Work for a sender who is in doubt has no effect until a person vouches for them.
import type { RunRecord } from '../../runs/run-record.js';
import * as to from '../../runs/transitions.js';
import { apply } from '../../runs/transitions.js';
import type { Services } from '../services.js';
import { questionOf, type Approval, type Question } from './decisions.js';

const DOUBTED_THREAD = 'An earlier message of this thread may be forged, and nobody has vouched for it.';
const CHOICE =
  'Approve if you trust the sender: the run then goes on as for any other mail. ' +
  'Reject to stop it, with nothing written or sent, and leave the mail to a person.';

/** Empty if the sender is not in doubt, or no longer. */
export interface Standing {
  /** What to ask a person. */
  open?: { reason: string; sender: Question['sender'] };
  /** A person has refused to vouch, and the work ends for this reason. */
  refusal?: string;
}

/** The run that started all the others, which is the run itself if it has no parent. */
export async function firstRunOf({ runs }: Services, run: RunRecord): Promise<RunRecord> {
  const [first] = run.ancestors;
  return (first && (await runs.findOne({ _id: first }))) || run;
}

/** A decision holds for the mail's own run and all that it starts. A retry that starts afresh asks again. */
export async function standingOf(services: Services, run: RunRecord): Promise<Standing> {
  if (!run.doubt) return {};
  const first = await firstRunOf(services, run);
  // Rehearsed alone, a run that was started for a mail comes after the decision.
  if (run.rehearsal && first.kind !== 'mail') return {};
  const { pass, approvals } = first.original ?? first;
  const decisions = [...approvals, ...(await passUp(services, run, first))].filter(
    (approval) => questionOf(approval).sender?.pass === pass,
  );
  const last = decisions.at(-1);
  const stands = (approval: Approval): boolean =>
    run.rehearsal ? approval === last : questionOf(approval).sender?.execution === first.execution;
  const refusal = decisions.find((approval) => !approval.approved && stands(approval));
  if (refusal)
    return {
      refusal: `${run.doubt} ${refusal.by} did not vouch for the sender${refusal.note ? `: ${refusal.note}` : '.'}`,
    };
  if (last?.approved) return {};
  return { open: { reason: `${run.doubt}\n${CHOICE}`, sender: { pass, execution: first.execution } } };
}

/** A run reads its whole thread, so a forged message must not have its way through the true sender's next one. */
export function inheritedDoubt(newestFirst: RunRecord[]): string | undefined {
  const doubted = newestFirst.find(({ doubt }) => doubt);
  const isVouchedFor = doubted?.approvals.findLast((approval) => questionOf(approval).sender)?.approved;
  return doubted && !isVouchedFor ? DOUBTED_THREAD : undefined;
}

/** Copies to the first run what a person has told a delegate about the sender, and returns what was new there. */
async function passUp({ runs }: Services, run: RunRecord, first: RunRecord): Promise<Approval[]> {
  const news = run.approvals.filter(
    (approval) => questionOf(approval).sender && !first.approvals.some(({ step }) => step === approval.step),
  );
  if (news.length > 0) await apply(runs, first, to.takeOverDecisions(news));
  return news;
}
