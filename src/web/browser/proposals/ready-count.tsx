import type { VNode } from 'preact';
import type { ProposalList } from '../../../learning/proposals/reports.js';
import { useGet } from '../api/use-load.js';
import { countOf } from '../format.js';
import { LIVE_MS } from '../inbox/run-rows.js';
import { proposalsApi } from './addresses.js';

export function ReadyCount({ isLive }: { isLive: boolean }): VNode | null {
  const { data } = useGet<ProposalList>(proposalsApi('ready'), { everyMs: isLive ? LIVE_MS : LIVE_MS * 10 });
  if (!data?.items.length) return null;
  return (
    <span class="count" title="Ready to decide">
      {countOf(data)}
    </span>
  );
}
