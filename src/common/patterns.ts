import { RegExpParser, type AST } from '@eslint-community/regexpp';
import { LRUCache } from 'lru-cache';
import type { RE2JS } from 're2js';
import { linearPattern } from './linear-pattern.js';

const SEPARATOR = /[\s\p{Pd}−_./]/u;
const WORD = /[\p{L}\p{N}]+/gu;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const MAX_VALUE_LENGTH = 80;

/** One way to read the text so far as the pattern so far. */
interface Reading {
  value: string;
  /** How many letters changed case, and how many separators were added, dropped or replaced. */
  changes: number;
  /** Another value needs no more changes. */
  ambiguous?: boolean;
}

/** The best reading for each position that the text can have been read up to. */
type Readings = Map<number, Reading>;
type Matcher = (text: string, readings: Readings) => Readings;

export interface PatternMatch {
  /** As the pattern demands it. */
  value: string;
  /** As it was typed. */
  text: string;
  index: number;
  /** 0 if it was typed exactly. */
  changes: number;
}

const compiled = new LRUCache<string, { exact: RE2JS; loose: Matcher }>({
  max: 200,
  memoMethod: (pattern) => ({
    exact: linearPattern(pattern),
    loose: anyOf(new RegExpParser().parsePattern(pattern, 0, pattern.length, { unicode: true }).alternatives),
  }),
});

/** Respells a value typed in another case or with other separators, so that it fits a JSON Schema `pattern`. */
export function fitPattern(text: string, pattern: string): string | undefined {
  if (compiled.memo(pattern).exact.test(text)) return text;
  if (text.length > MAX_VALUE_LENGTH) return undefined;
  return readingsOf(text, pattern).find(([end]) => end === text.length)?.[1].value;
}

/** The values in prose that fit a pattern or can be respelled to. Each starts and ends with a whole word. */
export function findPattern(prose: string, pattern: string): PatternMatch[] {
  const matches: PatternMatch[] = [];
  let readUpTo = 0;
  for (const { index } of prose.matchAll(WORD)) {
    if (index < readUpTo) continue;
    const [best] = readingsOf(prose.slice(index, index + MAX_VALUE_LENGTH), pattern)
      .filter(([end]) => end > 0 && !WORD_CHARACTER.test(prose.charAt(index + end)))
      .sort(([end, one], [otherEnd, other]) => one.changes - other.changes || otherEnd - end);
    if (!best) continue;
    const [length, { value, changes }] = best;
    readUpTo = index + length;
    matches.push({ value, text: prose.slice(index, readUpTo), index, changes });
  }
  return matches;
}

function readingsOf(text: string, pattern: string): [number, Reading][] {
  const { exact, loose } = compiled.memo(pattern);
  const readings = loose(text, new Map([[0, { value: '', changes: 0 }]]));
  return [...readings].filter(([, { value, ambiguous }]) => !ambiguous && exact.test(value));
}

function matcherOf(element: AST.Element): Matcher {
  switch (element.type) {
    case 'Group':
    case 'CapturingGroup':
      return anyOf(element.alternatives);
    case 'Quantifier':
      return repeated(matcherOf(element.element), element);
    case 'Assertion':
      // Left to the exact pattern, which every result has to pass.
      return (_, readings) => readings;
    default:
      return oneCharacter(linearPattern(`^${element.raw}$`));
  }
}

function anyOf(alternatives: AST.Alternative[]): Matcher {
  const sequences = alternatives.map(({ elements }) => elements.map(matcherOf));
  return (text, before) => {
    const after: Readings = new Map();
    for (const sequence of sequences) {
      const readings = sequence.reduce((soFar, match) => (soFar.size > 0 ? match(text, soFar) : soFar), before);
      readings.forEach((reading, position) => keepBest(after, position, reading));
    }
    return after;
  };
}

function repeated(match: Matcher, { min, max }: AST.Quantifier): Matcher {
  return (text, before) => {
    const after: Readings = new Map();
    let readings = before;
    for (let count = 0; count <= Math.min(max, MAX_VALUE_LENGTH) && readings.size > 0; count++) {
      // A further round that only adds a separator improves on nothing, which ends the repetition.
      if (count >= min) readings = new Map([...readings].filter(([end, reading]) => keepBest(after, end, reading)));
      readings = match(text, readings);
    }
    return after;
  };
}

function oneCharacter(allowed: RE2JS): Matcher {
  const separator = [...'-/._ '].find((character) => allowed.test(character));
  const wantsSeparator = separator !== undefined && ![...'0aA'].some((character) => allowed.test(character));
  return (text, before) => {
    const after: Readings = new Map();
    for (const [start, reading] of before) {
      const read = (end: number, character: string, changes: number): boolean =>
        keepBest(after, end, { ...reading, value: reading.value + character, changes: reading.changes + changes });
      let next = start;
      while (SEPARATOR.test(text.charAt(next))) next++;

      if (allowed.test(text.charAt(start))) read(start + 1, text.charAt(start), 0);
      if (wantsSeparator) {
        // Replacing a separator is likelier than making one up.
        if (next !== start + 1 || !allowed.test(text.charAt(start))) read(next, separator, next > start ? 1 : 2);
        continue;
      }
      const typed = text.charAt(next);
      const fitting = [typed, typed.toUpperCase(), typed.toLowerCase()].find((character) => allowed.test(character));
      if (fitting) read(next + 1, fitting, Number(next > start) + Number(fitting !== typed));
    }
    return after;
  };
}

/** Returns whether the reading changed what is known for the position. */
function keepBest(readings: Readings, position: number, reading: Reading): boolean {
  const known = readings.get(position);
  const isBetter = !known || reading.changes < known.changes;
  const isRival =
    known?.changes === reading.changes && !known.ambiguous && (known.value !== reading.value || !!reading.ambiguous);
  if (isBetter || isRival) readings.set(position, isBetter ? reading : { ...reading, ambiguous: true });
  return isBetter || isRival;
}
