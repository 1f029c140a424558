import { CircleCheck } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useRef, useState } from 'preact/hooks';
import type { Run } from '../../../runs/run-schema.js';
import { checkPage } from '../addresses.js';
import type { Items } from '../api/client.js';
import { useGet, type Loading } from '../api/use-load.js';
import { countOf } from '../format.js';
import { LIVE_MS } from '../inbox/run-rows.js';
import { Age, PageHeader, Section } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { CheckCard } from './check-card.js';

const SHOWN = 5;

const useOpenChecks = (): Loading<Items<Run>> =>
  useGet('/api/runs?spotCheck=open&oldestFirst=true&limit=50', { everyMs: LIVE_MS * 3 });

/** For the inbox. */
export function WaitingChecks(): VNode | null {
  const { data } = useOpenChecks();
  if (!data?.items.length) return null;
  return (
    <Section title="Sent mail to check" aside={<a href="/_checks">Check {countOf(data)}</a>}>
      <ul class="rows">
        {data.items.slice(0, SHOWN).map((run) => (
          <li key={run.id}>
            <a class="row" href={checkPage(run.id)}>
              <span class="main">
                <strong>{run.title}</strong>
                <small>{run.purposes?.join(', ')}</small>
              </span>
              <span class="side">{run.sender}</span>
              <Age of={run.createdAt} />
            </a>
          </li>
        ))}
      </ul>
    </Section>
  );
}

/** One card after another. Only the person changes which card it is. */
export function ChecksPage(): VNode {
  const { query, url, route } = useLocation();
  const open = useOpenChecks();
  const [done, setDone] = useState<{ ids: string[]; report?: string }>({ ids: [] });
  const waiting = open.data?.items.filter(({ id }) => !done.ids.includes(id)) ?? [];
  const shown = useRef<{ url: string; id?: string }>({ url });
  if (shown.current.url !== url) shown.current = { url };
  const id = (shown.current.id ??= query.run ?? waiting[0]?.id);

  function moveOn(run: Run, outcome?: string): void {
    setDone({ ids: [...done.ids, run.id], report: outcome && `${outcome}: ${run.title}` });
    const next = waiting.find((other) => other.id !== run.id);
    shown.current = { url, id: next?.id };
    route(next ? checkPage(next.id) : '/_checks', true);
    scrollTo(0, 0);
  }

  return (
    <>
      <PageHeader title="Checks" trail={[{ href: '/_autonomy', name: 'Autonomy' }]}>
        A sample of the mail that went out with no review. Your answers decide whether its purpose goes on sending.
      </PageHeader>
      <Section
        title={waiting.length > 0 ? `${countOf({ items: waiting, next: open.data?.next })} waiting` : 'Sent mail'}
        aside={<small role="status">{done.report}</small>}
      >
        {id ? (
          <CheckCard key={id} id={id} onDone={moveOn} />
        ) : (
          <Loaded from={open}>
            {() => (
              <p class="all-clear">
                <CircleCheck /> Nothing is waiting for a check.
              </p>
            )}
          </Loaded>
        )}
      </Section>
    </>
  );
}
