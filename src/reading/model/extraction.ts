// Turns the values that a model gave for one type into an extraction, keeping only what the mail bears out.
import { isObject, type JsonObject } from '../../common/json.js';
import type { TypeContent } from '../../mesh/node-type.js';
import { bundledSchema } from '../../mesh/types/content-schema.js';
import { compileValidator } from '../../mesh/types/validator.js';
import { DESCRIPTION, fieldsOf, type Field } from '../matcher/extract/fields.js';
import { finderIn } from '../quoting.js';
import type { Extraction, Post, Source } from '../reading.js';
import { mailOfFile, wordsAt, type Place } from '../writings.js';
import { optionNamed } from './answer-form.js';
import { readBack } from './read-back.js';
import { MAX_DEPTH, type Shape } from './shapes.js';

/** Of the places where the same words stand, this many at either end of the thread are read. */
const PLACES_FROM_EACH_END = 4;

/** What a model said about one field, or about one leaf of it, such as `items.0.count`. */
export type Entry = { field: string; words: string; value?: unknown; picture?: string };

export interface Evidence {
  post: Post;
  /** Where words stand that the request at hand may use. */
  placesOf(words: string): Place[];
}

type Leaf = Entry & { steps: string[] };
/** `since` is the place in the thread of the first mail with which the whole value was known. */
type Found = { value: unknown; sources: Source[]; since: number };

export function extractionOf(type: TypeContent, shapes: Shape[], entries: Entry[], evidence: Evidence): Extraction {
  const validate = compileValidator(bundledSchema(type) ?? {});
  const fits = (name: string, value: unknown): boolean =>
    !validate({ [name]: value }).some(({ message }) =>
      [' ', '.'].some((end) => message.startsWith(`content.${name}${end}`)),
    );
  const leaves = entries.flatMap((entry) => {
    const isName = shapes.some(({ name }) => name === entry.field);
    return leavesOf({ ...entry, steps: isName ? [entry.field] : entry.field.split(/[.[\]]/).filter(Boolean) });
  });

  const found = new Map<string, Found>();
  const missing: Field[] = [];
  for (const shape of shapes) {
    const own = leavesBelow(shape.name, leaves);
    const one = foundFor(shape, own, evidence);
    if (one && fits(shape.name, one.value)) found.set(shape.name, one);
    // A default must not stand in for what the mail left unclear.
    else if (shape.hasDefault && own.some(({ words }) => words.trim())) missing.push(shape);
  }
  const fields = fieldsOf(type);
  const open = fields.filter(
    ({ name, isRequired }) => (isRequired && !found.has(name)) || missing.some((one) => one.name === name),
  );

  const { thread } = evidence.post;
  const answer = thread.findLastIndex(({ direction }) => direction === 'Outbound');
  const required = fields.filter(({ name, isRequired }) => isRequired && name !== DESCRIPTION);
  return {
    values: Object.fromEntries([...found].map(([name, { value }]) => [name, value])),
    sources: Object.fromEntries([...found].map(([name, { sources }]) => [name, joined(sources)])),
    missing: open.map(({ name }) => name),
    missingTitles: open.map(({ title }) => title),
    isRepeat: required.length > 0 && required.every(({ name }) => (found.get(name)?.since ?? Infinity) < answer),
  };
}

/** A model that is not held to the format may give a whole list or object at once. */
function leavesOf(leaf: Leaf): Leaf[] {
  const { value: whole, steps } = leaf;
  if (!isObject(whole) && !Array.isArray(whole)) return [leaf];
  if (steps.length > MAX_DEPTH) return [];
  return Object.entries(whole as JsonObject).flatMap(([key, value]) =>
    leavesOf({ ...leaf, value, steps: [...steps, key] }),
  );
}

const leavesBelow = (step: string, leaves: Leaf[]): Leaf[] =>
  leaves.filter(({ steps }) => steps[0] === step).map((leaf) => ({ ...leaf, steps: leaf.steps.slice(1) }));

function foundFor(shape: Shape, leaves: Leaf[], evidence: Evidence): Found | undefined {
  const { members, item } = shape;
  if (leaves.length === 0) return undefined;
  if (members) {
    const parts = members.flatMap((member) => {
      const part = foundFor(member, leavesBelow(member.name, leaves), evidence);
      return part ? [{ ...part, name: member.name }] : [];
    });
    return together(parts, Object.fromEntries(parts.map(({ name, value }) => [name, value])));
  }
  if (item) {
    // The items of a plain list may come without their numbers.
    const numbered = leaves.map((leaf, at) => (leaf.steps.length > 0 ? leaf : { ...leaf, steps: [String(at)] }));
    const indexes = [...new Set(numbered.map(({ steps }) => steps[0] ?? ''))].filter((step) => /^\d+$/.test(step));
    const parts = indexes
      .sort((one, other) => Number(one) - Number(other))
      .flatMap((index) => foundFor(item, leavesBelow(index, numbered), evidence) ?? []);
    return together(
      parts,
      parts.map(({ value }) => value),
    );
  }

  const parts = leaves.flatMap((leaf) => (leaf.steps.length === 0 && checked(shape, leaf, evidence)) || []);
  const values = [...new Set(parts.map(({ value }) => value))];
  // An account may stand in several passages. Two values for any other field leave it open.
  if (shape.name === DESCRIPTION && values.every((value) => typeof value === 'string'))
    return together(parts, values.join('\n\n').slice(0, Number(shape.schema.maxLength ?? Infinity)));
  return values.length === 1 ? parts[0] : undefined;
}

function together(parts: Found[], value: unknown): Found | undefined {
  if (parts.length === 0) return undefined;
  return {
    value,
    sources: parts.flatMap(({ sources }) => sources),
    since: Math.max(...parts.map(({ since }) => since)),
  };
}

function checked(shape: Shape, { words, value, picture }: Leaf, evidence: Evidence): Found | undefined {
  if (value === null) return undefined;
  const inText = evidence.placesOf(words);
  const places = inText.length > 0 ? inText : inPicture(words, picture, evidence.post);
  const readings = places
    .filter((_, at) => at < PLACES_FROM_EACH_END || at >= places.length - PLACES_FROM_EACH_END)
    .flatMap((place) => readBack(shape, value ?? '', place) ?? []);
  const exact = readings.filter(({ isWorkedOut }) => !isWorkedOut);
  const best = exact[0] ?? readings[0];
  if (!best) return undefined;

  const { file } = best.place.writing;
  const isWorkedOut = best.isWorkedOut || inText.length === 0;
  return {
    value: best.value,
    sources: [{ words: wordsAt(best.place), ...(file && { file }), ...(isWorkedOut && { isWorkedOut }) }],
    since: Math.min(...[best, ...exact].map(({ place }) => place.writing.mail)),
  };
}

/** Code cannot see a picture, so the words are taken to be all its text. */
function inPicture(text: string, named: string | undefined, { thread, pictures }: Post): Place[] {
  const wanted = optionNamed(
    pictures.map(({ name }) => name),
    named,
  );
  const file = pictures.find(({ name }) => name === wanted)?.path;
  if (!file || !text.trim()) return [];
  const writing = { kind: 'document', text, find: finderIn(text), mail: mailOfFile(thread, file), file } as const;
  return [{ writing, start: 0, end: text.length }];
}

function joined(sources: Source[]): Source {
  const file = sources.find((source) => source.file)?.file;
  return {
    words: [...new Set(sources.map(({ words }) => words))].join(' … '),
    ...(file && { file }),
    ...(sources.some(({ isWorkedOut }) => isWorkedOut) && { isWorkedOut: true }),
  };
}
