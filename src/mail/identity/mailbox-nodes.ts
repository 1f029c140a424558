import type { Mesh } from '../../mesh/mesh.js';
import type { MeshNode } from '../../mesh/node.js';
import { isOfType } from '../../mesh/type-name.js';
import { searchAll } from '../../mesh/search-all.js';
import type { MailboxNode } from '../mailbox.js';

export async function listMailboxNodes(mesh: Mesh): Promise<MailboxNode[]> {
  const { nodes } = await searchAll(mesh, 'nodeType:Mailbox|NodeType/Mailbox', { max: Infinity });
  return (nodes as MeshNode<unknown>[]).filter(isMailbox);
}

/** An import may have stored one that breaks the schema. */
export function isMailbox(node: MeshNode<unknown>): node is MailboxNode {
  return isOfType(node, 'Mailbox') && typeof (node as Partial<MailboxNode>).content?.address === 'string';
}
