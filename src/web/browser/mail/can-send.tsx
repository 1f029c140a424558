import type { VNode } from 'preact';
import { useMailboxes } from '../api/lookups.js';

/** True until the mailbox is known to lack an SMTP server. */
export function useCanSend(mailbox?: string): boolean {
  return useMailboxes().data?.items.find(({ path }) => path === mailbox)?.canSend ?? true;
}

export function CannotSend(): VNode {
  return (
    <small class="muted">
      To send, <a href="/_settings/mailboxes">give the mailbox an SMTP server</a>.
    </small>
  );
}
