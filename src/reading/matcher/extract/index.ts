import { MeshflowError } from '../../../common/errors.js';
import type { TypeContent } from '../../../mesh/node-type.js';
import type { Document, Extraction, Source } from '../../reading.js';
import { anyWord, flatten } from '../text/language.js';
import { withoutCourtesies, type Letter } from '../text/letters.js';
import { DESCRIPTION, fieldsOf, type Field } from './fields.js';
import { distanceTo, passageOf, sentenceOf, wordCount } from './mention.js';
import { passagesOf, readPassages } from './read-letter.js';
import { Tie, type Candidate, type Readings } from './ties.js';

const MAX_DESCRIPTION_LENGTH = 2000;
/** In a thread. */
const MAX_CHARACTERS = 40_000;
const ONLY_THANKS = /^[\s\p{P}]*(?:(?:thanks|thank you|danke|merci|gracias)[\s\p{P}]*)?$/iu;
const CORRECTION = anyWord(`
  correction|correct|actually|in fact|meant|mistake|wrong|typo|instead|should (?:be|read|have been)|make that
  korrektur|korrigieren?|richtig|falsch|irrtum|vertan|sondern|tatsachlich|doch
  erreur|trompee?|rectifi\\w+|en fait|plutot|et non|correccion|corrijo|error|equivoque|equivocado|en realidad|sino`);

/** Reads a thread's inbound mail, led by a type's schema. What is not clear is missing. */
export function extract(type: TypeContent, letters: Letter[]): Extraction & { filesRead: string[] } {
  const all = fieldsOf(type);
  const described = all.find(({ name }) => name === DESCRIPTION);
  const fields = all.filter((field) => field !== described);
  const required = fields.filter(({ isRequired }) => isRequired);
  const isComplete = (values: Readings): boolean => required.every((field) => values.has(field));

  if (letters.flatMap(textsOf).join('').length > MAX_CHARACTERS) throw tooLong();
  const filesRead = new Set<string>();
  function read(before: Readings, letter: Letter): Readings {
    const said = readPassages(fields, passagesOf(letter), (field) => before.has(field), letter);
    const values = merge(before, said, letter);
    // Beside a whole report a file is about something else, such as an estimate.
    if (isComplete(values)) return values;
    for (const { path } of letter.documents) filesRead.add(path);
    const filed = readDocuments(fields, letter.documents).filter(
      ([field, { tie }]) => !values.get(field) && (!said.get(field) || tie === Tie.labelled),
    );
    return merge(values, new Map(filed), letter);
  }

  let values: Readings = new Map();
  let matter: Letter[] = [];
  let isRepeat = false;
  for (const letter of letters) {
    const wasSettled = matter.length > 0 && letter.followsOurs && required.length > 0 && isComplete(values);
    const alone = wasSettled ? read(new Map(), letter) : undefined;
    // A mail that is complete by itself, after a matter was settled, starts another and inherits nothing.
    const startsAnother = alone !== undefined && isComplete(alone);
    const next = startsAnother ? alone : read(values, letter);
    isRepeat = wasSettled && required.every((field) => next.get(field)?.value === values.get(field)?.value);
    matter = startsAnother ? [letter] : [...matter, letter];
    values = next;
  }

  const files = [...values.values()].map((one) => one?.mention?.passage.file);
  const description = described && describe(matter, files, described);
  if (described && description) values.set(described, { value: description, tie: Tie.none });
  const missing = all.filter((field) => (field.isRequired || values.has(field)) && !values.get(field));
  // The sender is not asked for what an unread quote may hold.
  if (matter.some(({ unread }) => unread === 'own' || (unread && missing.length > 0))) throw tooLong();
  const found = [...values].flatMap(([{ name }, candidate]) => (candidate ? { name, ...candidate } : []));
  return {
    values: Object.fromEntries(found.map(({ name, value }) => [name, value])),
    sources: Object.fromEntries(found.map((one) => [one.name, sourceOf(one)])),
    missing: missing.map(({ name }) => name),
    missingTitles: missing.map(({ title }) => title),
    isRepeat,
    filesRead: [...filesRead],
  };
}

const tooLong = (): Error => new MeshflowError('too_large', 'The mail is too long to read without a language model.');
const textsOf = ({ own, enclosed }: Letter): string[] => [own, ...enclosed.map(({ text }) => text)];

function sourceOf({ value, mention }: Candidate): Source {
  if (!mention) return { words: String(value) };
  const { text, file } = mention.passage;
  return { words: text.slice(mention.start, mention.end).trim(), ...(file && { file }) };
}

/** A file has dates and figures of its own, and was written on a day unknown, so a value needs words that tie it. */
function readDocuments(fields: Field[], documents: Document[]): [Field, Candidate][] {
  const passages = documents.map(({ text, path }) => passageOf(text, { file: path }));
  return [...readPassages(fields, passages, () => false)].flatMap(([field, one]) => {
    const isTold = one?.mention && distanceTo(field.near, sentenceOf(one.mention)) < Infinity;
    return one && (one.tie > Tie.none || isTold || 'pattern' in field.schema) ? [[field, one]] : [];
  });
}

function merge(before: Readings, said: Readings, letter: Letter): Readings {
  const values = new Map(before);
  for (const [field, candidate] of said) {
    if (!candidate) continue;
    const kept = before.has(field) ? revise(field, before.get(field), candidate, letter) : candidate;
    if (kept?.value !== undefined) values.set(field, kept);
    // A default must not stand in for what the mail left unclear, so such a field stays, without a value.
    else if (field.hasDefault && !field.isRequired) values.set(field, undefined);
    else values.delete(field);
  }
  return values;
}

/** A later mail corrects an earlier one if it clearly means to. A rival value said in passing leaves the field open. */
function revise(field: Field, earlier: Candidate | undefined, later: Candidate, letter: Letter): Candidate | undefined {
  const { value, tie } = later;
  const corrects = CORRECTION.test(flatten(letter.own));
  if (value === undefined) return corrects || tie >= Tie.direct ? undefined : earlier;
  const isClear =
    corrects || tie >= Tie.near || 'pattern' in field.schema || wordCount(withoutCourtesies(letter.own)) <= 4;
  if (isClear || value === earlier?.value) return later;
  return tie === Tie.weak ? earlier : undefined;
}

function describe(letters: Letter[], files: (string | undefined)[], { schema }: Field): string {
  const texts = letters
    .flatMap(textsOf)
    .map(withoutCourtesies)
    .filter((text) => !ONLY_THANKS.test(text));
  const [subject, first] = [letters[0]?.subject ?? '', letters.slice(0, 1).flatMap(textsOf).join(' ')];
  // A subject that says more than the text below it is the report.
  const isReport = texts.length === 0 || wordCount(subject) > wordCount(first);
  const reports = letters.flatMap(({ documents }) => documents).filter(({ path }) => files.includes(path));
  const text = [...(isReport ? [subject] : []), ...texts, ...reports.map(({ text }) => text)].join('\n\n').trim();
  return text.slice(0, Math.min(MAX_DESCRIPTION_LENGTH, Number(schema.maxLength ?? Infinity)));
}
