import { anyWord } from '../text/language.js';
import { PAST_TENSE, WISH } from '../text/tense.js';
import type { Field } from './fields.js';
import { clauseOf, distanceTo, gapBefore, sentenceOf, wordsIn, type Mention } from './mention.js';

/** How firmly the words around a mention tie it to a field. */
export const Tie = { aside: -2, weak: -1, none: 0, near: 1, direct: 2, labelled: 3 } as const;

export type Candidate<Value = unknown> = { value?: Value; tie: number; mention?: Mention };

export type Readings = Map<Field, Candidate | undefined>;
/** Whether an earlier mail gave the field's value. */
export type IsKnown = (field: Field) => boolean;

const NEGATION =
  /\b(?:not|no|never|instead of|rather than|except|day but|apart from|ausser|auser|sauf|excepto|salvo|\w+n't|nicht|keine?[nr]?|statt|anstatt|pas|non|sans|aucune?|au lieu d[eu]|sin|en (?:vez|lugar) del?)\s+(?:(?:on|the|a|an|am|der|den|die|le|la|de|el|fue|era|es|hubo|hay)\s+){0,2}$/;

export const DENIAL = anyWord(`not|never|cannot|unable|nobody|\\w+n't|(?:ca|wo|do|did)nt|no(?![.:]| ?\\S*\\d)
  nicht|niemand|keine?[mnr]?|ne|n'\\w+|nadie|nunca`);

const SPEAKER = anyWord('i|we|please|ich|wir|bitte|je|nous|merci|veuillez|quer\\w+mos|por favor');

/** As in "We cannot come on 6 January". Which word is denied is not worked out. */
export function isDenied(mention: Mention): boolean {
  const { before, after } = clauseOf(mention);
  const lastPart = before.split(': ').at(-1) ?? '';
  // A denial reaches past a colon to a list, as in "Not possible: 6 January", but not to a statement of its own.
  const isStatement = [SPEAKER, WISH, PAST_TENSE].some((sign) => sign.test(lastPart));
  return DENIAL.test((isStatement ? lastPart : before) + wordsIn(mention) + after);
}

/** As in "not on 6 January", where it is the value itself. */
export function isNegated(mention: Mention): boolean {
  const { before } = sentenceOf(mention);
  const meansNumber = /\bno\s+$/.test(before) && /\d/.test(wordsIn(mention));
  return NEGATION.test(before) && !meansNumber;
}

/** In words, to the nearest cue of a field within the mention's clause. */
export function cueDistance(field: Field, mention: Mention): number {
  const clause = clauseOf(mention);
  const toHint = distanceTo(field.hints, clause);
  return Math.min(distanceTo(field.cues, clause), toHint < 2 ? toHint + 0.25 : Infinity);
}

export function tieOf(field: Field, mention: Mention): number {
  const clause = clauseOf(mention);
  if (/^[\s.]*(?:\(.*\))?\s*[:=]\s*$/.test(gapBefore(field.cues, clause) ?? '')) return Tie.labelled;
  const distance = cueDistance(field, mention);
  if (isNegated(mention) || distanceTo(field.notNear, clause) < Math.min(distance, distanceTo(field.near, clause), 8))
    return Tie.aside;
  if (distance < 1) return Tie.direct;
  return distance < 8 ? Tie.near : Tie.none;
}

/** The candidates that are tied most firmly. */
export function firmest<Kind extends Candidate>(candidates: Kind[]): Kind[] {
  const best = Math.max(Tie.weak, ...candidates.map(({ tie }) => tie));
  return candidates.filter(({ tie }) => tie === best);
}

/** The firmest candidate. It has no value if there are several and nothing to choose between them. */
export function choose(candidates: Candidate[]): Candidate | undefined {
  const [first, ...rivals] = firmest(candidates);
  const value = rivals.every((rival) => rival.value === first?.value) ? first?.value : undefined;
  return first && { ...first, value };
}

/**
 * Shares mentions among fields of one kind. Each goes to the field whose cue is nearest. Those without a cue go to
 * the one field that is still open, if there is just one.
 */
export function share<Kind extends Mention>(
  fields: Field[],
  mentions: Kind[],
  isKnown: IsKnown,
  distance: (field: Field, mention: Kind) => number = cueDistance,
): Map<Field, Kind[]> {
  if (fields.length === 1) return new Map(fields.map((field) => [field, mentions]));
  const shares = new Map(fields.map((field) => [field, [] as Kind[]]));
  const uncued: Kind[] = [];
  for (const mention of mentions) {
    const distances = fields.map((field) => distance(field, mention));
    const nearest = Math.min(...distances, 8);
    const [owner, rival] = fields.filter((_, index) => distances[index] === nearest);
    (owner && !rival ? shares.get(owner) : uncued)?.push(mention);
  }
  const [open, alsoOpen] = fields.filter((field) => field.isRequired && !isKnown(field) && !shares.get(field)?.length);
  if (open && !alsoOpen) shares.set(open, uncued);
  return shares;
}
