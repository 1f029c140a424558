import type { VNode } from 'preact';
import type { ProposalList } from '../../../learning/proposals/reports.js';
import { useGet } from '../api/use-load.js';
import { LIVE_MS } from '../inbox/run-rows.js';

const READY = '/api/proposals?status=ready&limit=1';

export function ReadyCount({ isLive }: { isLive: boolean }): VNode | null {
  const { data } = useGet<ProposalList>(READY, { everyMs: isLive ? LIVE_MS : LIVE_MS * 10 });
  if (!data?.total) return null;
  return (
    <span class="count" title="Ready to decide">
      {data.total}
    </span>
  );
}
