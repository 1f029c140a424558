import { CircleCheck, Hand } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Run } from '../../../runs/run.js';
import { runPage } from '../addresses.js';
import type { Items } from '../api/client.js';
import { useGet, type Loading } from '../api/use-load.js';
import { countOf } from '../format.js';
import { waitsOnlyForReview } from '../review/queue.js';
import { Section } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { LIVE_MS, RunRows } from './run-rows.js';

const SHOWN = 10;
const ALL = '/_runs?needsPerson=true';

/** The urgent ones first, however old. A reply that waits for approval is in the review queue instead. */
export function useNeedsPerson(): Loading<Items<Run>> {
  const { data, problem } = useGet<Items<Run>>('/api/runs?needsPerson=true&limit=50', { everyMs: LIVE_MS });
  const older = useGet<Items<Run>>(data?.next && '/api/runs?needsPerson=true&urgent=true&limit=50', {
    everyMs: LIVE_MS,
  });
  const runs = new Map([...(data?.items ?? []), ...(older.data?.items ?? [])].map((run) => [run.id, run]));
  const items = [...runs.values()]
    .filter((run) => !waitsOnlyForReview(run))
    .sort((one, other) => Number(other.urgent ?? false) - Number(one.urgent ?? false));
  return { data: data && { items, next: data.next }, problem };
}

/** Stands above the review, and is one line high whatever it says. */
export function NeedsPersonLine({ runs }: { runs?: Items<Run> }): VNode {
  const [first] = runs?.items ?? [];
  if (!runs || !first) {
    return (
      <p class="needs-line neutral">
        <Hand /> {runs && (runs.next ? <a href={ALL}>See what needs a person</a> : 'Nothing needs a person')}
      </p>
    );
  }
  const urgent = runs.items.filter((run) => run.urgent).length;
  return (
    <p class={`needs-line ${urgent > 0 ? 'bad' : 'warn'}`}>
      <Hand />
      <a href={ALL}>
        <strong>
          {countOf(runs)} {runs.items.length === 1 && !runs.next ? 'needs' : 'need'} a person
          {urgent > 0 && `, ${urgent} urgent`}
        </strong>
      </a>
      <a href={runPage(first.id)}>{first.title}</a>
    </p>
  );
}

export function NeedsPerson({ runs }: { runs: Loading<Items<Run>> }): VNode {
  const { data } = runs;
  const hasMore = data && (data.next !== undefined || data.items.length > SHOWN);
  return (
    <Section title="Needs a person" aside={hasMore && <a href={ALL}>See all</a>}>
      <Loaded from={runs}>
        {({ items }) =>
          items.length > 0 ? (
            <RunRows runs={items.slice(0, SHOWN)} />
          ) : (
            <p class="all-clear">
              <CircleCheck /> Nothing is waiting for a decision.
            </p>
          )
        }
      </Loaded>
    </Section>
  );
}
