import { plural } from '../common/plural.js';
import type { Trial, TrialOutcome, TriedMail } from '../learning/trials/reports.js';
import { answersOf, headlineOf, OUTCOMES, remarksOn, spanOf } from '../learning/trials/wording.js';
import { oneLine } from './output.js';

const SHOWN_GROUPS = 10;
const EXCERPT = 300;

const row = (count: number, text: string, indent = 0): string =>
  `${String(count).padStart(6 + indent)}  ${oneLine(text)}`;
const dollars = (usd: number): string => `$${usd.toFixed(usd < 0.1 ? 4 : 2)}`;
const excerpt = (text: string): string => oneLine(text).slice(0, EXCERPT);

export function describeEstimate({ id, planned, estimatedCostUsd, budgetUsd = 0 }: Trial, budget = budgetUsd): string {
  const cost =
    estimatedCostUsd === undefined
      ? 'No model is set up, so it costs nothing.'
      : `It should cost about ${dollars(estimatedCostUsd)}, and will not pass ${dollars(budget)} (--budget).`;
  return `Trial ${id} has about ${plural(planned, 'mail')} to try. ${cost}`;
}

export function describeTrial(trial: Trial): string {
  const { id, counts, findings, skipped, costUsd, problem } = trial;
  const { reasons = [], purposes = [], groups = [] } = findings ?? {};
  const outcomes = (Object.keys(OUTCOMES) as TrialOutcome[]).filter((outcome) => counts[outcome] > 0);
  const sections = [
    [
      headlineOf(trial),
      ...outcomes.flatMap((outcome) => [
        row(counts[outcome], OUTCOMES[outcome]),
        ...reasons.filter((one) => one.outcome === outcome).map(({ count, reason }) => row(count, reason, 6)),
      ]),
    ],
    titled(
      'By purpose:',
      purposes.map(({ purpose, handled, handedOver }) =>
        row(handled + handedOver, `${purpose}: ${handled} handled, ${handedOver} handed over`),
      ),
    ),
    titled(
      `Mail with no purpose, by likeness. \`meshflow trial --show ${id} --teach GROUP\` makes a purpose with these examples:`,
      groups
        .slice(0, SHOWN_GROUPS)
        .flatMap(({ number, count, draft, samples, made }) => [
          row(count, `Group ${number}: ${draft.name}${made ? ` (now ${made.purpose})` : ''}`),
          ...samples.map(({ subject, from = 'nobody' }) => `          Mail: ${oneLine(subject)}, from ${from}`),
          ...draft.examples.map((example) => `          Example: ${oneLine(example)}`),
        ]),
    ),
    titled(
      `Not taken (${skipped.count}):`,
      skipped.items.map(({ name, reason }) => `  ${oneLine(name)}: ${oneLine(reason)}`),
    ),
    [
      ...[answersOf(trial) ?? [], remarksOn(trial), problem ? `Problem: ${oneLine(problem)}` : []].flat(),
      `${costUsd > 0 ? `It cost ${dollars(costUsd)}. ` : ''}Nothing was written or sent.`,
      `Each mail beside its answers: meshflow trial --show ${id} --mails`,
    ],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n');
}

const titled = (title: string, lines: string[]): string[] => (lines.length > 0 ? [title, ...lines] : []);

export function describeTriedMail(mail: TriedMail): string {
  const { subject, from = 'nobody', date = '', outcome, purposes, reason, records, replies, calls, answers } = mail;
  const why = mail.isWithheld ? 'It used nodes that you may not read.' : reason;
  const lines = [
    `${OUTCOMES[outcome]}${purposes.length > 0 ? ` (${purposes.join(', ')})` : ''}${why ? `: ${excerpt(why)}` : ''}`,
    ...records.map(
      ({ path, created, values }) => `${created ? 'Creates' : 'Changes'} ${path}: ${JSON.stringify(values)}`,
    ),
    ...calls.map((call) => `Does: ${excerpt(call)}`),
    ...replies.map((reply) => `Replies: ${excerpt(reply)}`),
    ...answers.map(({ from: by = 'Somebody', byMeshflow, afterSeconds, text }) => {
      const after = afterSeconds === undefined ? '' : ` after ${spanOf(afterSeconds)}`;
      return `${byMeshflow ? 'Meshflow' : by} answered${after}: ${excerpt(text)}`;
    }),
  ];
  return [oneLine(`${date.slice(0, 10)} ${from}: ${subject}`), ...lines.map((line) => `  ${oneLine(line)}`)].join('\n');
}
