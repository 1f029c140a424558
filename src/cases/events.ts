// Runs that no mail starts.
import type { ClientSession } from 'mongodb';
import { isRefusal, MeshflowError } from '../common/errors.js';
import { mandateOf } from '../mail/mandate.js';
import { SYSTEM } from '../mesh/caller.js';
import { isOfType } from '../mesh/type-name.js';
import { cleanPath, partitionOf, samePath } from '../mesh/paths.js';
import { unlessDuplicate } from '../common/mongodb/duplicate-key.js';
import type { Cause, Ending, RunRecord } from '../runs/run-record.js';
import type { MailRunRequest } from '../runs/run-service.js';
import { mailRecord } from '../runs/starter.js';
import type { CaseParts } from './parts.js';
import type { TriggerContent } from './trigger-type.js';

/** Whose rules say what a run may do: a trigger's if there is one, and else a mailbox's. */
export interface Mandator {
  trigger?: string;
  mailboxKey?: string;
  /** The outsider who caused the work. A model sees no more than they may. */
  sender?: string;
  /** By which the mailbox's `sendFor` knows the work. */
  purposes?: string[];
}

export interface Event {
  /** Made from what happened, so that it starts one run. */
  id: string;
  title: string;
  space: string;
  mandator: Mandator;
  cause: Cause;
  /** Set if there is nothing to run, and a person must be told. */
  outcome?: Ending;
}

type Mandate = Pick<MailRunRequest, 'caller' | 'mailbox' | 'mailboxKey' | 'agentName' | 'approve' | 'outsideTools'>;

/** Stores the run together with `claim`, which says whether it is still due. False if it was not, or is stored already. */
export async function startEvent(
  parts: CaseParts,
  event: Event,
  claim: (transaction: ClientSession) => Promise<boolean> = () => Promise.resolve(true),
): Promise<boolean> {
  const { db, runs, dispatcher } = parts;
  const run = await recordOf(parts, event);
  let isDue = false;
  const stored = db.client.withSession((session) =>
    session.withTransaction(async () => {
      isDue = await claim(session);
      if (isDue) await runs.insertOne(run, { session });
    }),
  );
  if (!(await unlessDuplicate(stored)) || !isDue) return false;
  if (run.lane) await dispatcher.advance(run.lane);
  return true;
}

export const toPerson = (summary: string): Ending => ({ status: 'escalated', summary });

async function recordOf(parts: CaseParts, { id, title, space, mandator, cause, outcome }: Event): Promise<RunRecord> {
  const { trigger, purposes, sender = '' } = mandator;
  const request = { id, title, cause: { ...cause, trigger, purposes, isEvent: true }, outcome };
  const start = { order: parts.store.now(), engine: parts.starter.engine };
  try {
    return mailRecord({ ...request, ...(await mandateFor(parts, mandator, space)) }, start);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const caller = { userId: trigger ?? space, confinement: { space, sender, writes: [] } };
    return mailRecord({ ...request, caller, outcome: outcome ?? { status: 'failed', summary: error.message } }, start);
  }
}

/** As the trigger or the mailbox is now. Throws a refusal if it is gone, or may not start runs. */
export async function mandateFor({ store, mail }: CaseParts, mandator: Mandator, space: string): Promise<Mandate> {
  const { trigger: path, mailboxKey = '', sender = '' } = mandator;
  if (path === undefined) {
    const mandate = await mail.mandate({ mailboxKey, space, sender });
    if (mandate) return mandate;
    throw new MeshflowError('not_found', `The mailbox of this case has left ${space}. Move it back, and retry.`);
  }
  const trigger = await store.as(SYSTEM).get<TriggerContent>(path);
  if (!trigger?.content || !isOfType(trigger, 'Trigger'))
    throw new MeshflowError('not_found', `The trigger ${path} is gone. Restore it, and retry.`);
  await mail.checkAuthority(trigger);
  const { mailbox: named, writes = [], tools = [], agent, approve = [] } = trigger.content;
  const mailbox = named === undefined ? undefined : await mail.mailboxAt(cleanPath(named));
  if (mailbox && !samePath(partitionOf(mailbox.path), space)) {
    throw new MeshflowError('forbidden', `${path} names a mailbox of another space. Name one of ${space}.`);
  }
  const own = mandateOf({ path, key: '', content: { agent: agent ?? mailbox?.content.agent } }, sender);
  return {
    caller: { userId: trigger.path, confinement: { space, sender, writes, seesAllOwners: sender === '' || undefined } },
    ...{ mailbox: mailbox?.path, mailboxKey: mailbox?.key, agentName: own.agentName, outsideTools: tools },
    approve: [...(mailbox?.content.approve ?? []), ...approve],
  };
}

export function mandatorOf({ cause, mailboxKey, mailbox, sender, purposes }: RunRecord): Mandator {
  return { trigger: cause?.trigger, mailboxKey: mailboxKey ?? mailbox, sender, purposes };
}
