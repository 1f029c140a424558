import { unlessRefused } from '../common/errors.js';
import { mandateOf, type Mandate } from '../mail/mandate.js';
import { mailboxKeyOf, repeating, type Allowance, type RunRecord } from '../runs/run-record.js';
import type { Services } from './services.js';

/** A run that repeats a past one in a view of the mesh. */
export type Double = Pick<RunRecord, '_id' | 'kind'>;

interface Setting extends Pick<RunRecord, 'recordings'> {
  rehearsal: NonNullable<RunRecord['rehearsal']>;
  budget: Allowance;
}

/** Stores a double, which has the id of its view. Safe to repeat. */
export async function doubleOf(
  services: Services,
  original: RunRecord,
  { rehearsal, recordings, budget }: Setting,
): Promise<Double> {
  const { starter } = services;
  const { kind, title, home, caller, task, agentName, modelId, contextPath, skill } = original;
  const { thread, email, mailbox, sender, approve, outsideTools, doubt, bulk, cause, outsiderTo } = original;
  const { _id } = await starter.store(
    starter.record({
      ...{ kind, title, home, caller, task, agentName, modelId, contextPath, skill },
      ...{
        thread,
        email,
        mailbox,
        sender,
        approve,
        outsideTools,
        doubt,
        bulk,
        cause,
        outsiderTo,
        case: cause?.case,
        mailboxKey: original.mailboxKey,
      },
      ...(await todaysMandate(services, original)),
      ...repeating(original),
      ...{ _id: rehearsal.view.id, launched: true, rehearsal, recordings },
      budgets: [budget],
    }),
  );
  return { _id, kind };
}

/** What a mailbox allows is one of today's rules. */
async function todaysMandate({ mail }: Services, run: RunRecord): Promise<Mandate | undefined> {
  const mailbox = run.kind === 'mail' ? await mail.mailbox(mailboxKeyOf(run)).catch(unlessRefused) : undefined;
  return mailbox && mandateOf(mailbox, run.sender ?? '');
}
