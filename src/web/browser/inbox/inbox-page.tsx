import { Inbox } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Run } from '../../../runs/run-schema.js';
import { useIsEditor, useMailboxes } from '../api/lookups.js';
import { WaitingChecks } from '../autonomy/checks.js';
import { MailboxState } from '../mail/mailbox-state.js';
import { PageHeader, Section } from '../ui/layout.js';
import { Paged } from '../ui/paged.js';
import { Empty, Notice } from '../ui/states.js';
import { ReviewDesk } from '../review/review-desk.js';
import { NeedsPerson, NeedsPersonLine, useNeedsPerson } from './needs-person.js';
import { Messages } from './notices.js';
import { LIVE_MS, RunRows } from './run-rows.js';
import { UnsentReplies } from './unsent-replies.js';
import { useWhose, WhoseChoice } from './whose.js';

export function InboxPage(): VNode {
  const mailboxes = useMailboxes(LIVE_MS * 3).data?.items ?? [];
  const isEditor = useIsEditor();
  const [whose] = useWhose();
  const needsPerson = useNeedsPerson();
  return (
    <>
      <PageHeader
        title="Inbox"
        actions={
          <>
            <WhoseChoice />
            {isEditor && (
              <a class="button" href="/_try">
                Try a message
              </a>
            )}
          </>
        }
      >
        {mailboxes.map((mailbox) => (
          <a key={mailbox.path} class="chip" href={isEditor ? '/_settings/mailboxes' : undefined}>
            {mailbox.address} <MailboxState of={mailbox} />
          </a>
        ))}
      </PageHeader>
      <NeedsPersonLine runs={needsPerson.data} />
      <ReviewDesk key={whose} />
      {mailboxes.map(
        ({ path, address, problem }) =>
          problem &&
          isEditor && (
            <Notice key={path} tone="bad">
              <strong>{address}:</strong> {problem}
            </Notice>
          ),
      )}
      <NeedsPerson runs={needsPerson} />
      <WaitingChecks />
      <Messages />
      <UnsentReplies />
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
              {isEditor && (
                <>
                  <a href="/_try">Try a message</a> or <a href="/_settings/mailboxes">connect a mailbox</a>, and its run
                  shows here.
                </>
              )}
            </Empty>
          }
        >
          {(runs) => <RunRows runs={runs} />}
        </Paged>
      </Section>
    </>
  );
}
