import { anyWord, flatten } from '../text/language.js';
import { withoutCourtesies, type Letter } from '../text/letters.js';
import { findDates } from './date-mentions.js';
import { readDates } from './dates.js';
import type { Field } from './fields.js';
import { findAddresses, findIdentifiers } from './identifiers.js';
import { counted, passageOf, wordCount, type Mention, type Passage } from './mention.js';
import { findNumbers, isCurrencyCode, readNumbers, type NumberMention } from './numbers.js';
import { sentDay } from './sent-day.js';
import { choose, share, Tie, tieOf, type Candidate, type IsKnown, type Readings } from './ties.js';
import { findLabelled, findOptions, optionsOf } from './worded.js';

type Kind = 'currency' | 'option' | 'date' | 'identifier' | 'address' | 'number' | 'text' | 'unreadable';

const NO_ANSWER = anyWord(`thanks?|no|not|none|nothing|\\w+n't|danke?|nein|nichts?|keine?|merci|non|pas|gracias`);

/** What one mail says about each field. A field that it does not speak of has no candidate. */
export function readPassages(fields: Field[], passages: Passage[], isKnown: IsKnown, letter?: Letter): Readings {
  const ofKind = (kind: Kind): Field[] => fields.filter((field) => kindOf(field) === kind);
  const readings: Readings = new Map();
  const taken: Mention[] = [];
  const takenIn = (passage: Passage): Mention[] => taken.filter((mention) => mention.passage === passage);

  function readShared(rivals: Field[], mentions: Mention[]): void {
    taken.push(...counted(mentions));
    for (const [field, own] of share(rivals, mentions, isKnown)) {
      // Any two codes of one pattern are rivals, unless one of them is labelled or set aside.
      const tied = own.map((mention) => ({ mention, value: mention.value, tie: tieOf(field, mention) }));
      readings.set(field, choose(tied.map((one) => (one.tie === Tie.near ? { ...one, tie: Tie.none } : one))));
    }
  }

  for (const pattern of new Set(ofKind('identifier').map(({ schema }) => String(schema.pattern)))) {
    const rivals = ofKind('identifier').filter(({ schema }) => schema.pattern === pattern);
    const mentions = passages.flatMap((passage) => findIdentifiers(pattern, rivals, passage));
    readShared(rivals, mentions);
  }
  readShared(ofKind('address'), passages.flatMap(findAddresses));

  const dates = counted(passages.flatMap((passage) => findDates(passage, takenIn(passage))));
  taken.push(...dates);
  const numbers = counted(passages.flatMap((passage) => findNumbers(passage, takenIn(passage))));
  const open = fields.filter((field) => !isKnown(field));

  return new Map([
    ...readings,
    ...readDates(ofKind('date'), dates, isKnown),
    ...readNumbers(ofKind('number'), numbers, isKnown, ofKind('currency').length > 0),
    ...ofKind('currency').map((field) => [field, readCurrency(field, numbers, passages)] as const),
    ...ofKind('option').map((field) => [field, choose(passages.flatMap((one) => findOptions(field, one)))] as const),
    ...ofKind('text').map((field) => [field, readText(field, passages, open, letter)] as const),
  ]);
}

function kindOf(field: Field): Kind {
  const { type, schema, name } = field;
  if (type === 'number' || type === 'integer') return 'number';
  if (type === 'object' || type === 'array') return 'unreadable';
  if (/currency/i.test(name)) return 'currency';
  if (optionsOf(field).length > 0) return 'option';
  if (schema.format === 'date') return 'date';
  if (typeof schema.pattern === 'string') return 'identifier';
  return schema.format === 'email' ? 'address' : 'text';
}

export function passagesOf({ subject, own, enclosed, hasForwardedSubject, day, language }: Letter): Passage[] {
  // "Yesterday" in a forwarded message counts from the day that it was written.
  const others = enclosed.map(({ text, dateLine }) => passageOf(text, { language, day: sentDay(dateLine, day) }));
  const heading = passageOf(subject, { day: hasForwardedSubject ? others.at(-1)?.day : day, language });
  return [heading, passageOf(own, { day, language }), ...others];
}

function readCurrency(field: Field, numbers: NumberMention[], passages: Passage[]): Candidate | undefined {
  const allowed = optionsOf(field).map(({ value }) => value);
  const isAllowed = (code: string): boolean => (allowed.length > 0 ? allowed.includes(code) : isCurrencyCode(code));
  const ofSums = numbers.flatMap(({ currency, ...mention }) =>
    currency ? { mention, value: isAllowed(currency) ? currency : undefined, tie: Tie.direct } : [],
  );
  const find = allowed.length > 0 ? findOptions : findLabelled;
  return choose([...ofSums, ...passages.flatMap((passage) => find(field, passage))]);
}

function readText(field: Field, passages: Passage[], open: Field[], letter?: Letter): Candidate | undefined {
  const labelled = choose(passages.flatMap((passage) => findLabelled(field, passage)));
  const [asked, alsoAsked] = open.filter(({ isRequired }) => isRequired);
  if (labelled || asked !== field || alsoAsked || !letter?.followsOurs || field.type === 'boolean') return labelled;
  // A few words in answer to our one question are the value.
  const answer = withoutCourtesies(letter.own);
  const isValue = /^[^\n?]+$/.test(answer) && wordCount(answer) <= 6 && !NO_ANSWER.test(flatten(answer));
  return isValue ? { value: answer.replace(/\.$/, ''), tie: Tie.none } : undefined;
}
