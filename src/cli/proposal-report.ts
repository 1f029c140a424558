// A proposal's words may be a stranger's. None of them begins a line, so none can pass for a line of the report.
import type { Proposal } from '../learning/proposals/reports.js';
import { oneLine } from './output.js';

export function describeProposal(proposal: Proposal): string {
  const { path, where, reason, removes, adds, fixes, breaks, changes, tried, wordedBy, sources } = proposal;
  const signed = (sign: string, text?: string): string[] => text?.split('\n').map((line) => `${sign} ${line}`) ?? [];
  return [
    oneLine(`${path}: ${where}`),
    `Reason: ${oneLine(reason)}`,
    '',
    ...signed('-', removes),
    ...signed('+', adds),
    '',
    ...(proposal.status === 'rehearsing' ? [] : [`Fixes ${fixes}, breaks ${breaks} of ${tried} past mail(s).`]),
    ...listed('breaks', proposal.broken, breaks),
    ...listed('changes', proposal.changed, changes),
    ...listed('not comparable', proposal.notComparable),
    ...listed('fixes', proposal.fixed, fixes),
    '',
    `Worded by ${oneLine(wordedBy)}.${sources.length > 0 ? ' It came from:' : ''}`,
    ...sources.flatMap(({ runId, title, sender = 'nobody known', doubt, words }) => [
      `  run ${runId}, from ${oneLine(sender)}: ${oneLine(title)}`,
      ...(doubt ? [`    SENDER IN DOUBT: ${oneLine(doubt)}`] : []),
      ...words.map((passage) => `    its words: "${oneLine(passage)}"`),
    ]),
    '',
    standingOf(proposal),
  ].join('\n');
}

export function standingOf({ id, status, path, version, decided, dropped = '' }: Proposal): string {
  const words = {
    ready: `Decide with \`meshflow proposals ${id} --accept\`, or --decline.`,
    rehearsing: 'It is being rehearsed.',
    accepted: `Accepted by ${decided?.by}, as version ${version} of ${path}.`,
    declined: `Declined by ${decided?.by}${decided?.note ? `: ${decided.note}` : '.'}`,
    dropped: `Dropped. ${dropped}`,
  };
  return oneLine(words[status]);
}

function listed(label: string, mails: Proposal['broken'], count = mails.length): string[] {
  const lines = mails.map(
    ({ runId, title, fields }) => `run ${runId}${fields ? ` (${fields.join(', ')})` : ''}: ${title}`,
  );
  if (count > mails.length) lines.push(`${count - mails.length} not shown`);
  return lines.map((line) => `  ${label.padEnd(16)}${oneLine(line)}`);
}
