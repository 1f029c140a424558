// What a rehearsal says of the mail that people have reviewed.
import type { Rehearsal } from '../hindsight/reports.js';
import { oneLine } from './output.js';

type Missed = Rehearsal['examples']['broken'];

export interface TestResult extends Rehearsal {
  ok: boolean;
  /** Those that the edits break, and the wrong ones that must hold. */
  failures: Missed;
  /** Corrected, and as wrong as they were. */
  notLearnt: Missed;
  /** What kept a file out of the test. */
  unread: string[];
}

export function testResultOf(report: Rehearsal, unread: string[]): TestResult {
  const { status, examples, notComparable } = report;
  const broken = new Set(examples.broken.map(({ runId }) => runId));
  const failures = examples.wrong.filter(({ runId, mustHold }) => mustHold || broken.has(runId));
  const notLearnt = examples.wrong.filter(({ runId, mustHold }) => !mustHold && !broken.has(runId));
  const ok = status === 'done' && failures.length + notComparable.length + unread.length === 0;
  return { ok, ...report, failures, notLearnt, unread };
}

export function describeTest(result: TestResult, edits: number): string {
  const { ok, status, planned, truncated, examples, failures, notLearnt, notComparable, unread, costUsd } = result;
  const broken = new Set(examples.broken.map(({ runId }) => runId));
  const [byEdits, already] = [true, false].map((is) => failures.filter(({ runId }) => broken.has(runId) === is));
  const causes = [
    failures.length > 0 && `${failures.length} wrong`,
    notComparable.length > 0 && `${notComparable.length} not comparable`,
    unread.length > 0 && `${unread.length} problem(s) with the files`,
    status === 'failed' && "the rehearsal broke off, and the worker's log says why",
  ].filter(Boolean);
  const verdict = ok ? 'Passed.' : `Failed: ${causes.join(', ')}.`;
  if (planned === 0) {
    const none = 'There are no examples that you may run. A mail becomes one when it is reviewed.';
    return ok ? none : `${none}\n${verdict}`;
  }
  return [
    ...listed('Broken by the edits:', byEdits),
    ...listed('Wrong, though pinned or confirmed unchanged:', already),
    ...listed('Corrected, and not learnt yet. These do not fail:', notLearnt),
    ...listed('Fixed by the edits:', examples.fixed, 'was'),
    ...linesOfNotComparable(result),
    `${examples.right} of ${examples.tried} example(s) are right.${costUsd > 0 ? ` It cost $${costUsd.toFixed(2)}.` : ''}`,
    ...(edits > 0 ? [`The ${edits} edit(s) fix ${result.fixes} and break ${result.breaks}.`] : []),
    ...(truncated ? [`There are more examples: only ${planned} were run, the pinned and the newest first.`] : []),
    verdict,
  ].join('\n');
}

/** For the head of a rehearsal's report. */
export function linesOfExamples({ fixes, breaks, examples }: Rehearsal): string[] {
  if (examples.tried === 0) return [];
  return [
    `It fixes ${fixes} and breaks ${breaks} of ${examples.tried} reviewed mail(s).`,
    '',
    ...listed('Broken:', examples.broken),
    ...listed('Fixed:', examples.fixed, 'was'),
  ];
}

export function linesOfNotComparable({ notComparable }: Rehearsal): string[] {
  return notComparable.map(
    ({ runId, title, reason }) => `${oneLine(title)} (run ${runId}) cannot be compared: ${oneLine(reason)}`,
  );
}

export const shownValue = (value: unknown): string => (value === null ? '(none)' : oneLine(JSON.stringify(value)));

function listed(heading: string, runs: Missed = [], verb = 'got'): string[] {
  const lines = runs.flatMap(({ runId, title, differences }) => [
    `  ${oneLine(title)} (run ${runId})`,
    ...differences.map(
      ({ field, before, after }) =>
        `    ${oneLine(field)}: expected ${shownValue(before)}, ${verb} ${shownValue(after)}`,
    ),
  ]);
  return runs.length > 0 ? [heading, ...lines, ''] : [];
}
