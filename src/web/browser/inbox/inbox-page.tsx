import { CircleCheck, Inbox } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Run } from '../../../runs/run.js';
import { searchApi } from '../addresses.js';
import { useMailboxes } from '../api/lookups.js';
import type { Email } from '../mail/email.js';
import { MailboxState } from '../mail/mailbox-state.js';
import { Age, PageHeader, Section } from '../ui/layout.js';
import { Paged } from '../ui/paged.js';
import { Empty, Notice } from '../ui/states.js';
import { ReplyBadge, ReplyCard } from '../mail/reply-card.js';
import { ReviewDesk } from '../review/review-desk.js';
import { NeedsPerson, NeedsPersonLine, useNeedsPerson } from './needs-person.js';
import { LIVE_MS, RunRows } from './run-rows.js';

const OPEN_REPLIES = 'nodeType:Email status:Draft|Failed|Unknown sort:lastModified-desc';

export function InboxPage(): VNode {
  const mailboxes = useMailboxes(LIVE_MS * 3).data?.items ?? [];
  const needsPerson = useNeedsPerson();
  return (
    <>
      <PageHeader
        title="Inbox"
        actions={
          <a class="button" href="/_try">
            Try a message
          </a>
        }
      >
        {mailboxes.map((mailbox) => (
          <a key={mailbox.path} class="chip" href="/_settings/mailboxes">
            {mailbox.address} <MailboxState of={mailbox} />
          </a>
        ))}
      </PageHeader>
      <NeedsPersonLine runs={needsPerson.data} />
      <ReviewDesk />
      {mailboxes.map(
        ({ path, address, problem }) =>
          problem && (
            <Notice key={path} tone="bad">
              <strong>{address}:</strong> {problem}
            </Notice>
          ),
      )}
      <NeedsPerson runs={needsPerson} />
      <Section title="Replies to review">
        <Paged<Email>
          url={searchApi(OPEN_REPLIES, { limit: 5 })}
          everyMs={LIVE_MS}
          empty={
            <p class="all-clear">
              <CircleCheck /> No reply is waiting to be sent.
            </p>
          }
        >
          {(replies) => (
            <ul class="rows">
              {replies.map((reply) => (
                <ReplyRow key={reply.path} reply={reply} />
              ))}
            </ul>
          )}
        </Paged>
      </Section>
      <Section
        title="Latest runs"
        aside={
          <span class="cluster">
            <a href="/_set-aside">Set aside</a>
            <a href="/_runs">All runs</a>
          </span>
        }
      >
        <Paged<Run>
          url="/api/runs?limit=20"
          everyMs={LIVE_MS}
          empty={
            <Empty icon={Inbox} title="No mail yet">
              <a href="/_try">Try a message</a> or <a href="/_settings/mailboxes">connect a mailbox</a>, and its run
              shows here.
            </Empty>
          }
        >
          {(runs) => <RunRows runs={runs} />}
        </Paged>
      </Section>
    </>
  );
}

function ReplyRow({ reply }: { reply: Email }): VNode {
  const [wasOpened, setOpened] = useState(false);
  const { subject, correspondent, body } = reply.content;
  return (
    <li>
      <details onToggle={() => setOpened(true)}>
        <summary class="row">
          <span class="lead">
            <ReplyBadge of={reply.content} />
          </span>
          <span class="main">
            <strong>{subject ?? reply.name}</strong>
            <small>{body.slice(0, 200)}</small>
          </span>
          <span class="side">{correspondent}</span>
          <Age of={reply.lastModified} />
        </summary>
        {wasOpened && <ReplyCard reply={reply} linksToThread />}
      </details>
    </li>
  );
}
