import { CircleCheck, Hand } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Run } from '../../../runs/run-schema.js';
import { runPage, withQuery } from '../addresses.js';
import type { Items } from '../api/client.js';
import { useMe } from '../api/lookups.js';
import { useGet, type Loading } from '../api/use-load.js';
import { countOf } from '../format.js';
import { waitsOnlyForReview } from '../review/queue.js';
import { Section } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { LIVE_MS, RunRows } from './run-rows.js';
import { useNarrowing, useWhose } from './whose.js';

const SHOWN = 10;
const useAll = (): string => withQuery('/_runs', { needsPerson: true, assignee: useWhose()[0] });

/** The urgent ones first, and then the oldest. A reply that waits for approval is in the review queue instead. */
export function useNeedsPerson(): Loading<Items<Run>> {
  const filter = { needsPerson: true, urgentFirst: true, oldestFirst: true, limit: 50, assignee: useWhose()[0] };
  const { data, problem } = useGet<Items<Run>>(useMe() && withQuery('/api/runs', filter), { everyMs: LIVE_MS });
  return {
    data: data && { ...data, items: data.items.filter((run) => run.urgent ?? !waitsOnlyForReview(run)) },
    problem,
  };
}

/** Stands above the review, and is one line high whatever it says. */
export function NeedsPersonLine({ runs }: { runs?: Items<Run> }): VNode {
  const [first] = runs?.items ?? [];
  const all = useAll();
  const whose = useNarrowing();
  if (!runs || !first) {
    return (
      <p class="needs-line neutral">
        <Hand /> {runs && (runs.next ? <a href={all}>See what needs a person</a> : `Nothing${whose} needs a person`)}
      </p>
    );
  }
  const urgent = runs.items.filter((run) => run.urgent).length;
  return (
    <p class={`needs-line ${urgent > 0 ? 'bad' : 'warn'}`}>
      <Hand />
      <a href={all}>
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
  const all = useAll();
  const whose = useNarrowing();
  const hasMore = data && (data.next !== undefined || data.items.length > SHOWN);
  return (
    <Section title="Needs a person" aside={hasMore && <a href={all}>See all</a>}>
      <Loaded from={runs}>
        {({ items }) =>
          items.length > 0 ? (
            <RunRows runs={items.slice(0, SHOWN)} />
          ) : (
            <p class="all-clear">
              <CircleCheck />{' '}
              {data?.next ? 'The oldest wait for review, above.' : `Nothing${whose} is waiting for a decision.`}
            </p>
          )
        }
      </Loaded>
    </Section>
  );
}
