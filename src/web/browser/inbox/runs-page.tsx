import { Inbox } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { Run } from '../../../runs/run.js';
import { withQuery } from '../addresses.js';
import { RUN_STATES } from '../run/run-status.js';
import { PageHeader, Tabs } from '../ui/layout.js';
import { Paged } from '../ui/paged.js';
import { Empty } from '../ui/states.js';
import { LIVE_MS, RunRows } from './run-rows.js';

export function RunsPage(): VNode {
  const { status, needsPerson, review } = useLocation().query;
  const filter = { status, needsPerson, review };
  const pageOf = (chosen?: Partial<typeof filter>): string => withQuery('/_runs', chosen);
  const tabs = [
    { href: pageOf(), label: 'All' },
    { href: pageOf({ needsPerson: 'true' }), label: 'Needs a person' },
    { href: pageOf({ review: 'open' }), label: 'To review' },
    ...Object.entries(RUN_STATES).map(([key, { label }]) => ({ href: pageOf({ status: key }), label })),
  ];
  return (
    <>
      <PageHeader title="Runs" trail={[{ href: '/', name: 'Inbox' }]} />
      <Tabs label="Status" tabs={tabs} current={pageOf(filter)} />
      <Paged<Run>
        url={withQuery('/api/runs', { limit: 50, ...filter })}
        everyMs={LIVE_MS}
        empty={
          <Empty icon={Inbox} title="No such runs">
            Choose another status, or <a href="/_try">try a message</a>.
          </Empty>
        }
      >
        {(runs) => <RunRows runs={runs} />}
      </Paged>
    </>
  );
}
