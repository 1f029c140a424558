import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { plural } from '../../../common/plural.js';
import { idOf } from '../../../mesh/paths.js';
import type { Rehearsal, RehearsalRequest } from '../../../hindsight/reports.js';
import { post, request, type Problem } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { formatCost, formatSeconds, humanise } from '../format.js';
import { Difference } from '../ui/difference.js';
import { Section } from '../ui/layout.js';
import { Notice, type Tone } from '../ui/states.js';
import { Facts } from '../ui/value.js';
import { ExampleMails, NotComparable, RunLink, scoreInWords } from './examples.js';

interface Rehearsing {
  report?: Rehearsal;
  /** The draft has changed since the report was made. */
  isStale: boolean;
  busy: boolean;
  problem?: Problem;
  start: () => void;
  /** Takes a report of the present draft that was made elsewhere. */
  show: (report: Rehearsal) => void;
}

/** A draft that cannot change, and is costly to make, is given as a function. */
export function useRehearsal(asked: RehearsalRequest | (() => Promise<RehearsalRequest>)): Rehearsing {
  const [last, setLast] = useState<{ of: string; report: Rehearsal }>();
  const { busy, problem, run } = useAction();
  const of = typeof asked === 'function' ? '' : JSON.stringify(asked);
  const show = (report: Rehearsal): void => setLast({ of, report });
  const rehearse = async (): Promise<unknown> =>
    followRehearsal(typeof asked === 'function' ? await asked() : asked, show);
  return { report: last?.report, isStale: last?.of !== of, busy, problem, start: () => run(rehearse), show };
}

/** Starts one, and tells how it stands until it ends or `signal` says that nobody waits for it. */
export async function followRehearsal(
  asked: RehearsalRequest,
  onNews: (report: Rehearsal) => void,
  signal?: AbortSignal,
): Promise<Rehearsal> {
  let report = await post<Rehearsal>('/api/rehearsals', asked);
  while (!signal?.aborted) {
    onNews(report);
    if (report.status !== 'running') break;
    report = await request<Rehearsal>(`/api/rehearsals/${report.id}?wait=1`);
  }
  return report;
}

export function RehearsalReport({ report, isStale }: Rehearsing): VNode | null {
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => void top.current?.scrollIntoView({ block: 'nearest' }), [report?.id, report?.status]);
  if (!report) return null;
  const score = report.status === 'done' && scoreInWords(report);
  return (
    <div ref={top}>
      <Section title="Rehearsal" aside={report.costUsd > 0 && <small>It cost {formatCost(report.costUsd)}</small>}>
        <Notice tone={toneOf(report)}>
          {score ? (
            <>
              <strong>{score}</strong> {verdictOf(report)}
            </>
          ) : (
            <strong>{verdictOf(report)}</strong>
          )}{' '}
          {report.truncated && 'Only the newest were rehearsed. '}
          {report.status === 'done' && report.planned > 0 && !score && 'No reviewed mail was among them. '}
          {isStale && !report.model && 'You have changed the draft since.'}
        </Notice>
        <ExampleMails {...report.examples} />
        {report.model && <Agreement {...report.model} />}
        {!report.model && report.fixes + report.breaks > 0 && <h3>Against today's rules</h3>}
        <ChangedRuns runs={report.changed} />
        <NotComparable runs={report.notComparable} />
      </Section>
    </div>
  );
}

function Agreement(model: NonNullable<Rehearsal['model']>): VNode {
  const { name, confirmed, agrees, agreesToday, costPerMailUsd, secondsPerMail, misses } = model;
  const agreement =
    confirmed > 0
      ? `${agrees} of ${plural(confirmed, 'confirmed mail')}; today's engine with ${agreesToday}`
      : 'Not known, since nobody has confirmed any of these mails';
  return (
    <>
      <Facts
        facts={[
          ['Model', name],
          ['Agrees with', agreement],
          ['Cost of a mail', formatCost(costPerMailUsd)],
          ['Time for a mail', formatSeconds(secondsPerMail)],
        ]}
      />
      {misses.length > 0 && <h3>Against what people confirmed</h3>}
      <ChangedRuns runs={misses} />
      {misses.length > 0 && <h3>Against today's engine</h3>}
    </>
  );
}

function ChangedRuns({ runs }: { runs: Rehearsal['changed'] }): VNode {
  return (
    <>
      {runs.map(({ runId, title, differences }) => (
        <div key={runId} class="card padded stack">
          <RunLink id={runId} title={title} />
          <Facts
            facts={differences.map(({ path, field, before, after }) => [
              path.includes('/_') ? humanise(field) : `${humanise(field)} of ${idOf(path)}`,
              <Difference before={before} after={after} />,
            ])}
          />
        </div>
      ))}
    </>
  );
}

function toneOf({ status, changed, notComparable, fixes, breaks }: Rehearsal): Tone {
  if (status === 'running') return 'info';
  if (breaks > 0) return 'bad';
  return status === 'failed' || changed.length > fixes || notComparable.length > 0 ? 'warn' : 'good';
}

function verdictOf({ status, planned, rehearsed, changed, notComparable, model }: Rehearsal): string {
  if (status === 'running') return `Rehearsing: ${rehearsed} of ${plural(planned, 'past run')} done…`;
  if (status === 'failed')
    return `The rehearsal stopped after ${rehearsed} of ${plural(planned, 'past run')}. Try it again.`;
  if (planned === 0)
    return `${model ? 'No mail has been handled' : 'No past run has used this'}, so there is nothing to compare.`;
  const unsure = notComparable.length > 0 ? ` ${notComparable.length} could not be compared.` : '';
  return `${changed.length || 'None'} of ${plural(rehearsed, 'past run')} would have gone differently.${unsure}`;
}
