import { MeshflowError, unlessRefused } from '../common/errors.js';
import type { EmailContent, Mail } from '../mail/index.js';
import { checkedBody } from '../mail/outbound/outbox.js';
import type { EmailNode } from '../mail/read-thread.js';
import type { Mesh } from '../mesh/mesh.js';
import { idOf } from '../mesh/paths.js';
import { mailboxKeyOf, type RunRecord } from '../runs/run-record.js';
import type { Card, Verdict } from './card.js';

/** The run's reply, while it has not gone out. */
export async function draftOf(mesh: Mesh, { replies }: RunRecord): Promise<EmailNode | undefined> {
  const path = replies.at(-1);
  const reply = path ? ((await mesh.get<EmailContent>(path)) as EmailNode | undefined) : undefined;
  return reply?.content.status === 'Draft' || reply?.content.status === 'Failed' ? reply : undefined;
}

export async function canSendFor(mail: Mail, run: RunRecord): Promise<boolean> {
  return (await mail.mailbox(mailboxKeyOf(run)).catch(unlessRefused))?.content.smtp !== undefined;
}

/** The texts that a verdict gives to the run's mail to other parties, by the id of each. */
export function editsOfMails(
  { _id, mails: own = [] }: RunRecord,
  { mails = [], corrections, facts }: Verdict,
): RunRecord['editedMails'] {
  if (mails.length === 0) return undefined;
  const foreign = mails.find(({ path }) => !own.includes(path));
  if (foreign)
    throw new MeshflowError('invalid_input', `Run ${_id} did not write ${foreign.path}. It wrote: ${own.join(', ')}.`);
  if (corrections?.length || facts?.length) {
    throw new MeshflowError(
      'invalid_input',
      'A changed value has the mails written anew. Change either the values or the mails.',
    );
  }
  return mails.map(({ path, body }) => ({ id: idOf(path), body: checkedBody(body) }));
}

/** Its mail to other parties, while that has not gone out. */
export async function draftsOf(mesh: Mesh, { mails = [] }: RunRecord): Promise<Card['mails']> {
  const emails = await Promise.all(mails.map((path) => mesh.get<EmailContent>(path)));
  return emails.flatMap((email) => {
    if (email?.content?.status !== 'Draft') return [];
    const { to = '', cc, subject, body, attachments } = email.content;
    return { path: email.path, to, cc, subject, body, files: attachments.map(({ path }) => path) };
  });
}

export async function sentOf(mesh: Mesh, { replies, mails = [] }: RunRecord): Promise<Card['sent']> {
  const emails = await Promise.all([...replies, ...mails].map((path) => mesh.get<EmailContent>(path)));
  return emails.flatMap((email) =>
    email?.content ? { path: email.path, to: email.content.to ?? '', body: email.content.body } : [],
  );
}
