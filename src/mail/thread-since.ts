import type { Mesh } from '../mesh/mesh.js';
import { parentOf } from '../mesh/paths.js';
import type { RunRecord } from '../runs/run-record.js';
import type { EmailContent } from './email.js';
import type { EmailNode } from './read-thread.js';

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
