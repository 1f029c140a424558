import { namesPurpose, type MailboxContent } from '../../mail/mailbox.js';
import type { Change, Mesh } from '../../mesh/mesh.js';

/** Changes only this purpose's entry, whatever else has been saved meanwhile. Safe to repeat. */
export function setSending(mesh: Mesh, mailbox: string, purpose: string, sends: boolean): Promise<Change> {
  return mesh.edit(mailbox, (node) => {
    const { sendFor = [], ...rest } = node.content as MailboxContent;
    const others = sendFor.filter((entry) => !namesPurpose(entry, purpose));
    if (sends === others.length < sendFor.length) return node;
    const named = sends ? [...others, purpose] : others;
    return { ...node, content: { ...rest, ...(named.length > 0 && { sendFor: named }) } };
  });
}
