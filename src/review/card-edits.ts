// Turns what a reviewer changed on a card into a verdict. The portal and the command line share it.
import { isObject, type JsonObject } from '../common/json.js';
import type { Card, CardValue, Verdict } from './card.js';

/** A record by its path, or a request by its index. */
export type Holder = string | number;

export interface ValueEdit {
  holder: Holder;
  name: string;
  /** Null makes it missing. */
  value: unknown;
}

type Judgement = Card['requests'][number]['judgements'][number];

/** `isGuess` marks a judgement that was made with no model, by its examples alone. */
export type ShownValue = CardValue & { isGuess?: boolean };

const JUDGES = { model: 'judged', matcher: 'judged', person: 'person' } as const;

export function judgementAsValue({ name, ask, value, choices, words, by }: Judgement): ShownValue {
  const schema = choices ? { type: 'string', enum: choices } : { type: 'boolean' };
  return { name, title: ask, value, schema, source: { kind: JUDGES[by], words }, isGuess: by === 'matcher' };
}

export function valuesOf({ records, requests }: Card): (CardValue & { holder: Holder })[] {
  return [
    ...records.flatMap(({ path, values }) => values.map((value) => ({ ...value, holder: path }))),
    ...requests.flatMap(({ values, judgements }, holder) =>
      [...values, ...judgements.map(judgementAsValue)].map((value) => ({ ...value, holder })),
    ),
  ];
}

export const isSameField = (one: Omit<ValueEdit, 'value'>, other: Omit<ValueEdit, 'value'>): boolean =>
  one.holder === other.holder && one.name === other.name;

/** Those edits that differ from a value which this card lets one correct. */
export function changesAmong(edits: ValueEdit[], card: Card): ValueEdit[] {
  const values = valuesOf(card);
  return edits.filter((edit) => {
    const shown = values.find((value) => isSameField(value, edit));
    return shown?.schema && JSON.stringify(shown.value ?? null) !== JSON.stringify(edit.value);
  });
}

/** After a confirmation: false if the corrected values have led to a hand-over, an approval or a fault. */
export const isReleased = ({ review }: Card['run']): boolean => review === 'confirmed' || review === 'corrected';

export function confirmationOf(card: Card, edits: ValueEdit[], reply?: string): Verdict {
  const contents = new Map<string, JsonObject>();
  const facts: Verdict['facts'] = [];
  for (const { holder, name, value } of changesAmong(edits, card)) {
    if (typeof holder === 'number') facts.push({ request: holder, name, value });
    else contents.set(holder, withValue(contents.get(holder), name.split('.'), value));
  }
  const corrections = [...contents].map(([path, content]) => ({ path, fields: { content } }));
  return {
    verdict: 'confirm',
    stamp: card.stamp,
    ...(corrections.length > 0 && { corrections }),
    ...(facts.length > 0 && { facts }),
    ...(reply !== undefined && { reply }),
  };
}

function withValue(object: unknown, [key = '', ...inner]: string[], value: unknown): JsonObject {
  const others = isObject(object) ? object : {};
  return { ...others, [key]: inner.length > 0 ? withValue(others[key], inner, value) : value };
}
