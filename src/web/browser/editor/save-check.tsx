import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { plural } from '../../../common/plural.js';
import type { Rehearsal, RequestedEdit } from '../../../hindsight/reports.js';
import { post, problemOf, type Problem } from '../api/client.js';
import { formatCost } from '../format.js';
import { Dialog } from '../ui/controls.js';
import { ExampleMails, NotComparable, scoreInWords } from './examples.js';
import { followRehearsal } from './rehearsal.js';

/** A quicker estimate shows nothing, so that a save with no mail to try looks like any other. */
const PATIENCE_MS = 1000;
/** The draft cannot be rehearsed, or not by this person. If that is a fault, the save names it. */
const REFUSALS = [400, 401, 403, 404, 409, 413, 422];

type Stage =
  | { name: 'estimating'; isSlow?: boolean }
  | { name: 'rehearsing'; report: Rehearsal }
  | { name: 'asking'; report?: Rehearsal; problem?: Problem };

interface Options {
  /** Absent for what is no rule. */
  edits?: RequestedEdit[];
  /** A rehearsal of these very edits that the person has asked for. */
  known?: Rehearsal;
  /** Hears of a check that has found something, so that it can stay in view during further edits. */
  onReport?: (report: Rehearsal) => void;
  /** Is given the check if that was finished. */
  save: (checked?: Rehearsal) => void;
}

export interface SaveCheck {
  stage?: Stage;
  start: () => void;
  cancel: () => void;
  saveAnyway: () => void;
}

/** Tries a draft on the reviewed mail that it could affect, and saves it unless there is something to ask. */
export function useSaveCheck(options: Options): SaveCheck {
  const [stage, setStage] = useState<Stage>();
  const latest = useRef(options);
  latest.current = options;
  const underWay = useRef<AbortController>(undefined);
  const finished = useRef<{ of?: string; report: Rehearsal }>(undefined);
  const { edits, known } = options;
  const of = JSON.stringify(edits);

  function cancel(): void {
    underWay.current?.abort();
    underWay.current = undefined;
    setStage(undefined);
  }
  // What was not checked is never saved behind a person's back, and nothing is once they have left.
  useLayoutEffect(() => cancel, [of]);

  function save(report?: Rehearsal): void {
    cancel();
    latest.current.save(report?.status === 'done' ? report : undefined);
  }

  async function rehearse(signal: AbortSignal): Promise<Rehearsal | undefined> {
    const asked = { edits, examples: 'affected' as const };
    const slow = setTimeout(() => signal.aborted || setStage({ name: 'estimating', isSlow: true }), PATIENCE_MS);
    const estimate = await post<Rehearsal>('/api/rehearsals', { ...asked, estimateOnly: true })
      .catch((error: unknown) => {
        if (!REFUSALS.includes(problemOf(error).status ?? 0)) throw error;
      })
      .finally(() => clearTimeout(slow));
    if (!estimate?.planned || signal.aborted) return undefined;
    setStage({ name: 'rehearsing', report: estimate });
    const report = await followRehearsal(asked, (report) => setStage({ name: 'rehearsing', report }), signal);
    if (report.status !== 'done') return report;
    finished.current = { of, report };
    if (!isClean(report)) latest.current.onReport?.(report);
    return report;
  }

  function start(): void {
    if (underWay.current) return;
    if (!edits) return save();
    const { signal } = (underWay.current = new AbortController());
    const conclude = (report?: Rehearsal): void =>
      !report || isClean(report) ? save(report) : setStage({ name: 'asking', report });
    if (known && standsForCheck(known)) return conclude(known);
    if (finished.current?.of === of) return conclude(finished.current.report);
    setStage({ name: 'estimating' });
    rehearse(signal).then(
      (report) => signal.aborted || conclude(report),
      (error: unknown) => signal.aborted || setStage({ name: 'asking', problem: problemOf(error) }),
    );
  }

  return { stage, start, cancel, saveAnyway: () => save(stage?.name === 'asking' ? stage.report : undefined) };
}

const isClean = ({ status, breaks, notComparable }: Rehearsal): boolean =>
  status === 'done' && breaks + notComparable.length === 0;

/** A rehearsal of all mail may have left examples out, and does not tell which of the incomparable are examples. */
const standsForCheck = (report: Rehearsal): boolean =>
  report.status === 'done' && (report.breaks > 0 || (isClean(report) && !report.truncated));

export function SaveCheckDialog({ stage, cancel, saveAnyway }: SaveCheck): VNode | null {
  if (!stage || (stage.name === 'estimating' && !stage.isSlow)) return null;
  const isAsking = stage.name === 'asking';
  return (
    <Dialog label="Check against reviewed mail" onClose={cancel}>
      <div class="stack padded">
        <div class="stack" role="status">
          {isAsking ? <Finding {...stage} /> : <Progress report={'report' in stage ? stage.report : undefined} />}
        </div>
        {isAsking && stage.report && (
          <div class="stack findings-list" tabIndex={0}>
            <ExampleMails {...stage.report.examples} />
            <NotComparable runs={stage.report.notComparable} />
          </div>
        )}
        <div class="cluster end">
          <button type="button" autofocus onClick={cancel}>
            Keep editing
          </button>
          <button type="button" class={isAsking ? 'danger' : undefined} onClick={saveAnyway}>
            {isAsking ? 'Save anyway' : 'Save without waiting'}
          </button>
        </div>
      </div>
    </Dialog>
  );
}

function Progress({ report }: { report?: Rehearsal }): VNode {
  return (
    <>
      <h2>Trying your draft on reviewed mail</h2>
      <progress aria-label="Mails tried" max={report?.planned} value={report?.rehearsed} />
      <p class="muted">
        {report && `${report.rehearsed} of ${plural(report.planned, 'mail')} done. `}
        It is saved if it breaks none.
        {report && report.estimatedCostUsd > 0 && ` Likely cost: up to ${formatCost(report.estimatedCostUsd)}.`}
      </p>
    </>
  );
}

function Finding({ report, problem }: { report?: Rehearsal; problem?: Problem }): VNode {
  const isWhole = report?.status === 'done';
  return (
    <>
      <h2>
        {report?.breaks
          ? `Your draft breaks ${plural(report.breaks, 'reviewed mail')}`
          : isWhole
            ? `${plural(report.notComparable.length, 'reviewed mail')} could not be compared`
            : 'Your draft could not be checked'}
      </h2>
      <p class="muted">
        {problem?.detail ?? (!isWhole && 'The rehearsal broke off.')} {report && scoreInWords(report)}{' '}
        {report?.truncated && 'Only the pinned and the newest were tried. '}
        Nothing is saved yet.
      </p>
    </>
  );
}
