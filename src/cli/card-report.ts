import { placeOfPassage, withoutHeading } from '../mesh/passages/wording.js';
import type { Card } from '../review/card.js';
import { judgementAsValue, type ShownValue } from '../review/card-edits.js';
import type { ValueSource } from '../runs/value-source.js';
import { oneLine } from './output.js';
import { statusOf } from './run-report.js';

const SETTERS: Record<ValueSource['kind'], string> = {
  mail: 'from',
  'worked-out': 'WORKED OUT from',
  judged: 'judged',
  rule: 'set by a rule',
  agent: 'set by the agent',
  person: 'set by a person',
  mesh: 'set automatically',
};

/** A review card, for a person. Free text is quoted with `>`, so a mail cannot pass for a part of the card. */
export function describeCard(card: Card): string {
  const { run, reply } = card;
  const blocks = [
    [
      `${oneLine(run.title)} [${statusOf(run)}]`,
      `  Review ${run.review ?? 'none'}`,
      `  Run    ${run.id}`,
      `  Stamp  ${card.stamp}`,
    ],
    block('WARNING', card.warnings.map(oneLine)),
    block(
      'Review first',
      card.after.map(({ id, title }) => `${id}  ${oneLine(title)}`),
    ),
    block('Waits for', run.pending ? [oneLine(`approval of ${run.pending.tool}: ${run.pending.reason}`)] : []),
    ...card.mail.map(({ direction, from = 'an unknown sender', date, body, attachments }) =>
      block(oneLine(direction === 'Inbound' ? `Mail from ${from}, ${date}` : `Our reply, ${date}`), [
        ...quoted(body),
        ...attachments.map(({ path }) => `Attached: ${oneLine(path)}`),
      ]),
    ),
    ...card.records.map(({ path, operation, values }) => [
      `${operation === 'create' ? 'Created' : 'Changed'} ${path}`,
      ...indented(values.map(lineOf)),
    ]),
    card.moreRecords > 0 ? [`And ${card.moreRecords} more record(s)`] : [],
    ...card.requests.map(
      ({ purpose = 'no purpose', words, values, judgements, prose, passages, handedOver }, index) => [
        `Request ${index + 1}: ${purpose}`,
        ...indented([
          ...words.flatMap(quoted),
          ...(handedOver ? [`Needs a person: ${oneLine(handedOver)}`] : []),
          ...values.map(lineOf),
          ...judgements.flatMap((judgement) => [oneLine(judgement.ask), `  ${lineOf(judgementAsValue(judgement))}`]),
          ...passages.flatMap((passage) => [
            oneLine(`${passage.isUsed ? 'Source' : 'May answer it'}: ${placeOfPassage(passage)} (${passage.path})`),
            ...quoted(withoutHeading(passage)),
          ]),
          ...prose.flatMap(({ path, text }) => [`No model has read these rules of ${path}:`, ...quoted(text)]),
        ]),
      ],
    ),
    reply ? block(`Reply to ${oneLine(reply.to)}`, quoted(reply.body)) : [],
    ...card.mails.map(({ to, cc, subject, body, files }) =>
      block(oneLine(`Mail to ${to}${cc ? `, with a copy to ${cc}` : ''}: ${subject}`), [
        ...quoted(body),
        ...files.map((path) => `Attached: ${oneLine(path)}`),
      ]),
    ),
    ...(card.sent ?? []).map(({ to, body }) => block(`Sent to ${oneLine(to)}`, quoted(body))),
    block('Why it is reviewed', card.reasons.map(oneLine)),
    block('When you confirm', run.review === 'open' ? card.next.map(oneLine) : []),
    block(
      'Purposes for --purpose',
      card.purposes.length > 0 && !card.sent ? [card.purposes.map(({ id }) => id).join(', ')] : [],
    ),
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

const block = (title: string, lines: string[]): string[] => (lines.length > 0 ? [title, ...indented(lines)] : []);

const quoted = (text: string): string[] =>
  text
    .trim()
    .split(/\r?\n/)
    .map((line) => `> ${line}`.trimEnd());

const shown = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? '(missing)'));

function lineOf({ name, value, before, source, isGuess }: ShownValue): string {
  const notes = [
    isGuess ? 'GUESSED without a model' : source && originOf(source),
    before !== undefined && `was ${shown(before)}`,
  ].filter(Boolean);
  return oneLine(`${name} = ${shown(value)}`) + (notes.length > 0 ? `  (${oneLine(notes.join('; '))})` : '');
}

function originOf({ kind, words, file, page }: ValueSource): string {
  if (page && !words) return `set by ${page}`;
  return [SETTERS[kind], words && `"${words}"`, file && `in ${file}`].filter(Boolean).join(' ');
}
