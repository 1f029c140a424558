// What `mailbox add` asks the server before it saves anything.
import { MeshflowError } from '../common/errors.js';
import type { MailboxContent } from '../mail/index.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath } from '../mesh/paths.js';
import { isOfType } from '../mesh/type-name.js';
import { encodePath, type Client } from './client.js';

export async function requireType(client: Client, type: string): Promise<void> {
  const q = `[${cleanPath(type)}, NodeType/${cleanPath(type)}]`;
  if ((await client.list('/api/search', { q }, 1)).items.length > 0) return;
  throw new MeshflowError(
    'invalid_input',
    `There is no type '${type}'. Give its whole path; \`meshflow get 'NodeType/*'\` lists them.`,
  );
}

/** The mailbox at the path, if it has this address and no servers yet. Any other node there is in the way. */
export async function unconnectedAt(client: Client, path: string, address: string): Promise<MeshNode | undefined> {
  const node = await client.node(path);
  if (!node) return undefined;
  const stored = settingsOf(node);
  if (stored?.address?.toLowerCase() === address.toLowerCase() && !stored.imap && !stored.smtp) return node;
  throw new MeshflowError(
    'already_exists',
    `${path} exists already. Choose another path, or change it with Edit on its page: ${client.server.url}/${encodePath(path)}`,
  );
}

function settingsOf(node?: MeshNode): Partial<MailboxContent> | undefined {
  return node && isOfType(node, 'Mailbox') ? (node.content as Partial<MailboxContent>) : undefined;
}
