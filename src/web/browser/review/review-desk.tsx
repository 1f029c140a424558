import { CircleCheck } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Run } from '../../../runs/run-schema.js';
import { reviewPage } from '../addresses.js';
import type { Items } from '../api/client.js';
import { useMe } from '../api/lookups.js';
import { useGet } from '../api/use-load.js';
import { countOf } from '../format.js';
import { Due } from '../inbox/due.js';
import { useNarrowing } from '../inbox/whose.js';
import { stateOf } from '../run/use-run.js';
import { Badge } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { KeyButton } from './key-button.js';
import { awaitsReview, openReviewsApi, useQueue } from './queue.js';
import { ReviewCard } from './review-card.js';
import { useKeys } from './use-keys.js';

const versionOf = (run: Run): string => `${run.id} ${stateOf(run)}`;

/** The queue, and one card of it. Only the person changes which card that is. */
export function ReviewDesk(): VNode {
  const { query, url, route } = useLocation();
  const queue = useQueue();
  const writers = useGet<Items<Run>>(query.reviewOf && openReviewsApi({ wrote: query.reviewOf, limit: 1 }));
  // The queue lists a run for a moment after its verdict.
  const [last, setLast] = useState<{ version: string; report?: string }>();
  const waiting = queue.data?.items.filter((run) => awaitsReview(run) && versionOf(run) !== last?.version) ?? [];
  const whose = useNarrowing();
  const isSignedIn = useMe() !== undefined;

  const shown = useRef<{ url: string; id?: string }>({ url });
  if (shown.current.url !== url) shown.current = { url };
  const id = (shown.current.id ??= query.review ?? (query.reviewOf ? writers.data?.items[0] : waiting[0])?.id);

  const place = waiting.findIndex((run) => run.id === id);
  const goTo = (run?: Run): (() => void) | undefined => run && (() => route(reviewPage(run.id), true));
  const keys = { p: goTo(waiting[place - 1]), n: goTo(waiting[place + 1]) };
  useKeys(keys);

  function moveOn(seen: Run, outcome?: string): void {
    setLast({ version: versionOf(seen), report: outcome && `${outcome}: ${seen.title}` });
    // The verdict may return after the person has gone to another card or page.
    if (shown.current.id !== seen.id) return;
    const next = waiting[place + 1] ?? waiting.find((run) => run.id !== seen.id);
    shown.current = { url, id: next?.id };
    route(next ? reviewPage(next.id) : '/', true);
    scrollTo(0, 0);
  }
  useLayoutEffect(() => () => void (shown.current = { url }), []);

  const total = countOf({ items: waiting, next: queue.data?.next });
  return (
    <section class="section review-desk" aria-label="Review">
      <div class="desk-bar">
        <h2>Review</h2>
        {waiting.length > 0 && <span class="muted">{place < 0 ? `${total} waiting` : `${place + 1} of ${total}`}</span>}
        <small role="status">{last?.report}</small>
        {waiting.length > 0 && (
          <>
            <KeyButton class="quiet" shortcut="p" onPress={keys.p}>
              Previous
            </KeyButton>
            <KeyButton class="quiet" shortcut="n" onPress={keys.n}>
              Next
            </KeyButton>
          </>
        )}
      </div>
      {id && isSignedIn ? (
        <>
          <QueueStrip runs={waiting} current={id} />
          <ReviewCard key={id} id={id} isChosen={url !== '/'} onDone={moveOn} />
        </>
      ) : (
        <Loaded from={id ? {} : query.reviewOf ? writers : queue}>
          {() => (
            <p class="all-clear">
              <CircleCheck />{' '}
              {query.reviewOf
                ? `No run that you may see waits for review of ${query.reviewOf}.`
                : `Nothing${whose} is waiting for review.`}
            </p>
          )}
        </Loaded>
      )}
    </section>
  );
}

/** One line high however much mail arrives, so the card below it stays in place. */
function QueueStrip({ runs, current }: { runs: Run[]; current: string }): VNode {
  const strip = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const chosen = strip.current?.querySelector<HTMLElement>('[aria-current]');
    if (chosen) strip.current?.scrollTo(chosen.offsetLeft - chosen.offsetWidth / 2, 0);
  }, [current]);
  return (
    <nav ref={strip} class="queue" aria-label="Waiting for review">
      {runs.map((run) => (
        <a key={run.id} class="main" href={reviewPage(run.id)} aria-current={run.id === current ? 'true' : undefined}>
          <strong>{run.title}</strong>
          <small>
            {run.urgent ? <Badge tone="bad">Urgent</Badge> : <Due run={run} />} {run.sender}
          </small>
        </a>
      ))}
    </nav>
  );
}
