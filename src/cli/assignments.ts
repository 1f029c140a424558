import { MeshflowError } from '../common/errors.js';
import { readNumber } from '../common/numbers.js';
import { idOf, samePath } from '../mesh/paths.js';
import type { Card, CardValue } from '../review/card.js';
import { valuesOf, type Holder, type ValueEdit } from '../review/card-edits.js';

const ASSIGNMENT = /^(?:([^=]+):)?([^=:]+)=(.*)$/s;
const TRUTHS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));

function refuse(message: string): never {
  throw new MeshflowError('invalid_input', message);
}

/** A record goes by its path or its id, and a request by its number on the card. */
const labelOf = (holder: Holder): string => (typeof holder === 'number' ? String(holder + 1) : holder);

/** Reads `[record:]field=value` against a card, whose schema says what kind of value it is. */
export function readAssignment(assignment: string, card: Card): ValueEdit {
  const [, place, name, text = ''] =
    ASSIGNMENT.exec(assignment) ??
    refuse(`--set ${assignment} names no value. Write field=value or record:field=value.`);
  const correctable = valuesOf(card).filter(({ schema }) => schema);
  const isAtPlace = (label: string): boolean => !place || samePath(label, place) || samePath(idOf(label), place);
  const matches = correctable.filter((value) => value.name === name && isAtPlace(labelOf(value.holder)));
  const [match] = matches;
  const fullName = (value: (typeof matches)[number]): string => `${labelOf(value.holder)}:${value.name}`;
  if (!match) {
    const names = new Set(correctable.map((value) => (place ? fullName(value) : value.name)));
    refuse(`--set ${assignment}: the card has no such value to correct. It has ${[...names].join(', ') || 'none'}.`);
  }
  if (matches.length > 1) refuse(`--set ${assignment} could mean ${matches.map(fullName).join(' or ')}. Name one.`);
  return { holder: match.holder, name: match.name, value: text === '' ? null : typed(text, match) };
}

function typed(text: string, { name, schema, value }: CardValue): unknown {
  const types = [schema?.type ?? typeof (value ?? '')].flat();
  if (types.includes('string')) return text;
  if (types.includes('number') || types.includes('integer')) {
    const number = /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : readNumber(text);
    return number ?? refuse(`${name} is a number, and '${text}' is not clearly one. Write it like 1450.5.`);
  }
  if (types.includes('boolean')) return TRUTHS.get(text.toLowerCase()) ?? refuse(`${name} is true or false.`);
  try {
    return JSON.parse(text);
  } catch {
    return refuse(`${name} is a list or an object, so write it as JSON.`);
  }
}
