// A decision is stored under the name of the question, which says what the person was shown. So an approval holds for
// that alone: `{step}#{writes}`, and then `#sender-{pass}-{execution}` if the sender of the mail was in doubt.
import type { RunRecord } from '../../runs/record.js';

export type Approval = RunRecord['approvals'][number];

export interface Question {
  step: string;
  /** The digest of the writes, or any word for a call as such. Absent if no rule asked. */
  writes?: string;
  /** How the mail's own run stood, if the question was also about its sender. */
  sender?: Pick<RunRecord, 'pass' | 'execution'>;
}

export function nameOf({ step, writes = '', sender }: Question): string {
  return `${step}#${writes}${sender ? `#sender-${sender.pass}-${sender.execution}` : ''}`;
}

export function questionOf(approval: Approval): Question {
  const [step = '', writes, sender] = approval.step.split('#');
  const [, pass, execution] = sender?.split('-').map(Number) ?? [];
  return { step, writes: writes || undefined, sender: pass && execution ? { pass, execution } : undefined };
}

/** The decision on a step as a whole, whatever it would write. */
export function decisionOn(run: Pick<RunRecord, 'approvals'>, step: string): Approval | undefined {
  return run.approvals.find((approval) => approval.step === step);
}

export function decisionsOn(run: Pick<RunRecord, 'approvals'>, step: string): Approval[] {
  return run.approvals.filter((approval) => questionOf(approval).step === step);
}
