import type { EmailContent } from '../../../mail/email.js';
import type { MeshNode } from '../../../mesh/node.js';
import { partitionOf } from '../../../mesh/paths.js';
import { encodePath, searchApi } from '../addresses.js';
import type { Items } from '../api/client.js';
import { useGet, type Loading } from '../api/use-load.js';

export type Email = MeshNode<EmailContent> & { content: EmailContent };

export const emailApi = (path: string, action: string): string => `/api/emails/${encodePath(path)}/${action}`;

/** The latest 50 messages and replies of a thread, oldest first. */
export function useThread(threadPath: string): Loading<Email[]> {
  const query = `namespace:"${partitionOf(threadPath)}/_Email" threadPath:"${threadPath}" sort:createdDate-desc`;
  const { data, problem } = useGet<Items<Email>>(searchApi(query), { everyMs: 3000 });
  return { data: data?.items.toReversed(), problem };
}
