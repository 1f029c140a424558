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
  const { status } = useLocation().query;
  const pageOf = (chosen?: string): string => withQuery('/_runs', { status: chosen });
  const tabs = Object.entries(RUN_STATES).map(([key, { label }]) => ({ href: pageOf(key), label }));
  return (
    <>
      <PageHeader title="Runs" trail={[{ href: '/', name: 'Inbox' }]} />
      <Tabs label="Status" tabs={[{ href: pageOf(), label: 'All' }, ...tabs]} current={pageOf(status)} />
      <Paged<Run>
        url={withQuery('/api/runs', { limit: 50, status })}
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
