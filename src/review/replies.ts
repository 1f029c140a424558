import { unlessRefused } from '../common/errors.js';
import type { EmailContent, Mail } from '../mail/index.js';
import type { EmailNode } from '../mail/read-thread.js';
import type { Mesh } from '../mesh/mesh.js';
import { parentOf } from '../mesh/paths.js';
import { mailboxKeyOf, type RunRecord } from '../runs/record.js';

/** The run's reply, while it has not gone out. */
export async function draftOf(mesh: Mesh, { replies }: RunRecord): Promise<EmailNode | undefined> {
  const path = replies.at(-1);
  const reply = path ? ((await mesh.get<EmailContent>(path)) as EmailNode | undefined) : undefined;
  return reply?.content.status === 'Draft' || reply?.content.status === 'Failed' ? reply : undefined;
}

/** What has come and gone in the thread since the run's mail, other than its own replies. */
export async function mailSince(mesh: Mesh, { email, thread, replies, createdAt }: RunRecord): Promise<EmailNode[]> {
  if (!email || !thread) return [];
  const query = `namespace:"${parentOf(email)}" nodeType:Email threadPath:"${thread}" createdDate:>=${createdAt.toISOString()}`;
  const { items } = await mesh.search<EmailContent>(`${query} sort:createdDate`);
  return (items as EmailNode[]).filter(({ path }) => path !== email && !replies.includes(path));
}

export async function answersByHand(mesh: Mesh, run: RunRecord): Promise<EmailNode[]> {
  return (await mailSince(mesh, run)).filter(({ content }) => content.direction === 'Outbound' && !content.automated);
}

export async function canSendFor(mail: Mail, run: RunRecord): Promise<boolean> {
  return (await mail.mailbox(mailboxKeyOf(run)).catch(unlessRefused))?.content.smtp !== undefined;
}
