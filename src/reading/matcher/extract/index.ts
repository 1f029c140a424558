import { MeshflowError } from '../../../common/errors.js';
import type { JsonObject } from '../../../common/json.js';
import type { TypeContent } from '../../../mesh/node-type.js';
import { anyWord, flatten } from '../text/language.js';
import { withoutCourtesies, type Letter } from '../text/letters.js';
import { fieldsOf, type Field } from './fields.js';
import { wordCount, type Allowance } from './mention.js';
import { readLetter } from './read-letter.js';
import { Tie, type Candidate } from './ties.js';

const DESCRIPTION = 'description';
const MAX_DESCRIPTION_LENGTH = 2000;
/** In a thread. */
const MAX_VALUES = 400;
const MAX_CHARACTERS = 40_000;
const ONLY_THANKS = /^[\s\p{P}]*(?:(?:thanks|thank you|danke|merci|gracias)[\s\p{P}]*)?$/iu;
const CORRECTION = anyWord(`
  correction|correct|actually|in fact|meant|mistake|wrong|typo|instead|should (?:be|read|have been)|make that
  korrektur|korrigieren?|richtig|falsch|irrtum|vertan|sondern|tatsachlich|doch
  erreur|trompee?|rectifi\\w+|en fait|plutot|et non|correccion|corrijo|error|equivoque|equivocado|en realidad|sino`);

export interface Extraction {
  values: JsonObject;
  /** The required fields that have no value, without those that the mesh assigns. */
  missing: string[];
  /** The same fields, in words for the sender. */
  missingTitles: string[];
  /** The thread was complete and answered before its last mail, which changes nothing. */
  isRepeat: boolean;
}

/** Reads a thread's inbound mail, led by a type's schema. What is not clear is missing. */
export function extract(type: TypeContent, letters: Letter[]): Extraction {
  const all = fieldsOf(type);
  const described = all.find(({ name }) => name === DESCRIPTION);
  const fields = all.filter((field) => field !== described);
  const required = fields.filter(({ isRequired }) => isRequired);
  const isComplete = (values: Map<Field, unknown>): boolean => required.every((field) => values.has(field));

  const length = letters.flatMap(textsOf).join('').length;
  if (length > MAX_CHARACTERS) throw tooLong();
  const allowance = { values: MAX_VALUES };
  let values = new Map<Field, unknown>();
  let matter: Letter[] = [];
  let isRepeat = false;
  for (const letter of letters) {
    const wasSettled = matter.length > 0 && letter.followsOurs && required.length > 0 && isComplete(values);
    const alone = wasSettled ? merge(new Map(), fields, letter, allowance) : undefined;
    // A mail that is complete by itself, after a matter was settled, starts another and inherits nothing.
    const startsAnother = alone !== undefined && isComplete(alone);
    const next = startsAnother ? alone : merge(values, fields, letter, allowance);
    isRepeat = wasSettled && required.every((field) => next.get(field) === values.get(field));
    matter = startsAnother ? [letter] : [...matter, letter];
    values = next;
  }

  const description = described && describe(matter, described);
  if (described && description) values.set(described, description);
  const missing = all.filter((field) => (field.isRequired || values.has(field)) && values.get(field) === undefined);
  // The sender is not asked for what an unread quote may hold.
  if (matter.some(({ unread }) => unread === 'own' || (unread && missing.length > 0))) throw tooLong();
  return {
    values: Object.fromEntries(
      [...values].flatMap(([{ name }, value]) => (value === undefined ? [] : [[name, value]])),
    ),
    missing: missing.map(({ name }) => name),
    missingTitles: missing.map(({ title }) => title),
    isRepeat,
  };
}

const tooLong = (): Error => new MeshflowError('too_large', 'the mail is too long to read without a language model.');
const textsOf = ({ own, enclosed }: Letter): string[] => [own, ...enclosed.map(({ text }) => text)];

function merge(
  before: Map<Field, unknown>,
  fields: Field[],
  letter: Letter,
  allowance: Allowance,
): Map<Field, unknown> {
  const values = new Map(before);
  for (const [field, candidate] of readLetter(fields, letter, (one) => before.has(one), allowance)) {
    if (!candidate) continue;
    const value = before.has(field) ? revise(field, before.get(field), candidate, letter) : candidate.value;
    // A default must not stand in for what the mail left unclear, so such a field stays, without a value.
    if (value === undefined && (field.isRequired || !field.hasDefault)) values.delete(field);
    else values.set(field, value);
  }
  return values;
}

/** A later mail corrects an earlier one if it clearly means to. A rival value said in passing leaves the field open. */
function revise(field: Field, earlier: unknown, { value, tie }: Candidate, letter: Letter): unknown {
  const corrects = CORRECTION.test(flatten(letter.own));
  if (value === undefined) return corrects || tie >= Tie.direct ? undefined : earlier;
  const isClear =
    corrects || tie >= Tie.near || 'pattern' in field.schema || wordCount(withoutCourtesies(letter.own)) <= 4;
  if (isClear || value === earlier) return value;
  return tie === Tie.weak ? earlier : undefined;
}

function describe(letters: Letter[], { schema }: Field): string {
  const texts = letters
    .flatMap(textsOf)
    .map(withoutCourtesies)
    .filter((text) => !ONLY_THANKS.test(text));
  const [subject, first] = [letters[0]?.subject ?? '', letters.slice(0, 1).flatMap(textsOf).join(' ')];
  // A subject that says more than the text below it is the report.
  const isReport = texts.length === 0 || wordCount(subject) > wordCount(first);
  const text = [...(isReport ? [subject] : []), ...texts].join('\n\n');
  return text.slice(0, Math.min(MAX_DESCRIPTION_LENGTH, Number(schema.maxLength ?? Infinity)));
}
