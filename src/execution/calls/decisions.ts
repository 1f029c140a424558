// A decision is stored under the name of the question, which says what the person was shown. So an approval holds for
// that alone: `{step}#{writes}`, and then `#sender-{pass}-{execution}` if the sender of the mail was in doubt, or
// `#mail` if it was asked because a user's run had read mail.
import type { RunRecord } from '../../runs/run-record.js';

export type Approval = RunRecord['approvals'][number];

/** Absent for a question of the `approve` rules, or about a sender. */
export type Topic = 'mail';

export interface Question {
  step: string;
  topic?: Topic;
  /** The digest of the writes, or any word for a call as such. Absent if no rule asked. */
  writes?: string;
  /** How the mail's own run stood, if the question was also about its sender. */
  sender?: Pick<RunRecord, 'pass' | 'execution'>;
}

export function nameOf({ step, writes = '', sender, topic }: Question): string {
  const about = sender ? `sender-${sender.pass}-${sender.execution}` : topic;
  return `${step}#${writes}${about ? `#${about}` : ''}`;
}

export function questionOf(approval: Approval): Question {
  const [step = '', writes, about] = approval.step.split('#');
  if (about === 'mail') return { step, writes, topic: about };
  const [, pass, execution] = about?.split('-').map(Number) ?? [];
  return { step, writes: writes || undefined, sender: pass && execution ? { pass, execution } : undefined };
}

/** The decision on a call as a whole, whatever it would write. */
export function decisionOn(run: Pick<RunRecord, 'approvals'>, step: string): Approval | undefined {
  return run.approvals.find((approval) => approval.step === step);
}

export function decisionsOn(run: Pick<RunRecord, 'approvals'>, step: string, topic?: Topic): Approval[] {
  return run.approvals.filter((approval) => {
    const question = questionOf(approval);
    return question.step === step && question.topic === topic;
  });
}
