import type { Rehearsal } from '../hindsight/reports.js';
import { linesOfExamples, linesOfNotComparable, shownValue } from './examples-report.js';
import { oneLine } from './output.js';

export function describeEstimate(
  { planned, model, estimatedCostUsd, budgetUsd = 0 }: Rehearsal,
  edits: number,
): string {
  const cost = `$${estimatedCostUsd.toFixed(2)}`;
  if (!model) return `${edits} edit(s) could affect ${planned} past run(s). Likely cost: at most ${cost}.`;
  const likely = estimatedCostUsd > 0 ? `about ${cost}, and ` : '';
  return `${model.name} is to read ${planned} past mail(s). It will cost ${likely}at most $${budgetUsd.toFixed(2)}.`;
}

export function describeRehearsal(report: Rehearsal): string {
  const { status, rehearsed, changed, notComparable, truncated, costUsd, model, note } = report;
  const unsure = notComparable.length > 0 ? ` ${notComparable.length} could not be compared.` : '';
  return [
    ...linesOfExamples(report),
    ...linesOf(changed),
    ...linesOfNotComparable(report),
    ...(model?.misses.length
      ? ['', `Where ${model.name} differs from what people confirmed:`, ...linesOf(model.misses), '']
      : []),
    `${changed.length} of ${rehearsed} run(s) would have come out differently. It cost $${costUsd.toFixed(2)}.${unsure}`,
    ...(model ? describeModel(model) : []),
    ...(status === 'failed' ? ["The rehearsal broke off. The worker's log says why."] : []),
    ...(truncated ? ['Older runs could be affected too. Raise --limit to include them.'] : []),
    note,
  ].join('\n');
}

function describeModel({
  name,
  confirmed,
  agrees,
  agreesToday,
  costPerMailUsd,
  secondsPerMail,
}: NonNullable<Rehearsal['model']>): string[] {
  return [
    confirmed > 0
      ? `${name} agrees with ${agrees} of the ${confirmed} mail(s) that people confirmed; today's engine with ${agreesToday}.`
      : 'Nobody has confirmed any of these mails, so there is no agreement to measure. Review some first.',
    `${name} costs $${costPerMailUsd.toFixed(4)} a mail, and takes ${secondsPerMail.toFixed(1)} seconds for one.`,
  ];
}

function linesOf(runs: Rehearsal['changed']): string[] {
  return runs.flatMap(({ runId, title, differences }) => [
    `${oneLine(title)} (run ${runId})`,
    ...differences.flatMap(({ path, field, before, after }) => {
      const isGone = differences.some((one) => one.path === path && one.field === 'nodeType' && one.after === null);
      if (!isGone) return `  ${path}  ${field}: ${shownValue(before)} -> ${shownValue(after)}`;
      return field === 'nodeType' ? `  ${path}  would not be there` : [];
    }),
  ]);
}
