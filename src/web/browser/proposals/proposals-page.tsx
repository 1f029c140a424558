import { Lightbulb } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useRef } from 'preact/hooks';
import type { Proposal, ProposalList } from '../../../learning/proposals/reports.js';
import { useGet } from '../api/use-load.js';
import { LIVE_MS } from '../inbox/run-rows.js';
import { PageHeader, Tabs } from '../ui/layout.js';
import { Empty, Failure, Loaded, Notice } from '../ui/states.js';
import { proposalApi, proposalsApi, proposalsPage } from './addresses.js';
import { ProposalCard } from './proposal-card.js';

const TABS = {
  ready: {
    label: 'Ready',
    whenEmpty:
      'When you correct a mail in review, or refuse it and name its purpose, a small edit to one rule is worked out ' +
      'and rehearsed on past mail. If it fixes any, it waits here. Agents can suggest edits too.',
  },
  accepted: { label: 'Accepted', whenEmpty: 'An accepted proposal is a version of its rule, and is listed here.' },
  declined: { label: 'Declined', whenEmpty: 'Those that a person has turned down are listed here.' },
  dropped: {
    label: 'Dropped',
    whenEmpty: 'A proposal is dropped if it fixes no reviewed mail, or a newer one takes its place.',
  },
};
type Status = keyof typeof TABS;

const STATUSES = Object.keys(TABS) as Status[];

const tabOf = (status: Status): string => proposalsPage(status === 'ready' ? {} : { status });

export function ProposalsPage(): VNode {
  const { id, cursor, status: asked } = useLocation().query;
  const status = STATUSES.find((one) => one === asked) ?? 'ready';
  return (
    <div class="narrow stack loose">
      {id ? (
        <>
          <PageHeader title="Proposal" trail={[{ href: proposalsPage(), name: 'Proposals' }]} />
          <Followed key={id} id={id} />
        </>
      ) : (
        <Listing key={`${status} ${cursor}`} status={status} cursor={cursor} />
      )}
    </div>
  );
}

function Listing({ status, cursor }: { status: Status; cursor?: string }): VNode {
  const list = useGet<ProposalList>(proposalsApi(status, cursor), { everyMs: LIVE_MS });
  // Each keeps its place and news go last, so that no other Accept ever slides under the pointer.
  const ids = useRef(new Set<string>()).current;
  for (const { id } of list.data?.items ?? []) ids.add(id);
  return (
    <>
      <PageHeader title="Proposals">
        <span>No rule changes until you accept.</span>
        <span role="status">{list.data?.isLearning && 'More may be on their way…'}</span>
      </PageHeader>
      <Tabs
        label="Status"
        tabs={STATUSES.map((one) => ({ href: tabOf(one), label: TABS[one].label }))}
        current={tabOf(status)}
      />
      <Loaded from={list}>
        {({ items, next, heldUp }) => (
          <>
            {heldUp && <Notice tone="warn">Learning is held up. {heldUp}</Notice>}
            {[...ids].map((id) => (
              <Followed key={id} id={id} listed={items.find((one) => one.id === id)} />
            ))}
            {ids.size === 0 && (
              <Empty icon={Lightbulb} title={`No proposal is ${status}`}>
                {TABS[status].whenEmpty}
              </Empty>
            )}
            {next && (
              <div class="cluster end">
                <a class="button" href={proposalsPage({ status, cursor: next })}>
                  Older
                </a>
              </div>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

/** One that has left the list is loaded by itself, to show what became of it. */
function Followed({ id, listed }: { id: string; listed?: Proposal }): VNode {
  const last = useRef<Proposal>(undefined);
  const isGone = useRef(false);
  const isOpen = !isGone.current && ['ready', 'rehearsing', undefined].includes(last.current?.status);
  const own = useGet<Proposal>(listed ? undefined : proposalApi(id), { everyMs: isOpen ? LIVE_MS : undefined });
  isGone.current = ['not_found', 'forbidden'].includes(own.problem?.code ?? '');
  last.current = isGone.current ? undefined : (listed ?? own.data ?? last.current);
  if (isGone.current) return <Failure problem={own.problem} />;
  return <Loaded from={last.current ? { data: last.current } : own}>{(one) => <ProposalCard proposal={one} />}</Loaded>;
}
