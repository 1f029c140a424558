import { Inbox } from 'lucide-preact';
import type { VNode } from 'preact';
import type { MailboxHealth } from '../../../mail/imap/watch-state.js';
import { useOwnMailboxes } from '../api/lookups.js';
import { Empty, Loaded } from '../ui/states.js';

interface Props {
  /** What is said to a user who has none. */
  lack: string;
  remedy: string;
  children: (mailboxes: [MailboxHealth, ...MailboxHealth[]]) => VNode;
}

/** For a form that needs at least one mailbox which the user may edit. */
export function WithOwnMailboxes({ lack, remedy, children }: Props): VNode {
  return (
    <Loaded from={useOwnMailboxes()}>
      {([first, ...others]) =>
        first ? (
          children([first, ...others])
        ) : (
          <Empty icon={Inbox} title={lack}>
            {remedy}
          </Empty>
        )
      }
    </Loaded>
  );
}
