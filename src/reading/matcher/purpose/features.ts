import { everyWord, flatten, isCommonWord, MONTHS, WEEKDAYS } from '../text/language.js';
import { PAST_TENSE } from '../text/tense.js';
import { MATTERS, MOODS } from './senses.js';

export type Features = Map<string, number>;

const STEM_LENGTH = 5;
const GRAM_LENGTH = 4;
const NEAR_STEMS = 3;
/** What a message is for is mostly said at its start. */
const OPENING_WORDS = 70;
const MAX_WORDS = 400;
/** Fewer words than this are a heading, not an account. */
const MIN_TELLING_WORDS = 9;

// Beside a word's stem, which weighs 1.
const MOOD_WEIGHT = 1.3;
const MATTER_WEIGHT = 1.6;
const ASKING_WEIGHT = 1.2;
const SUPPOSED_WEIGHT = 0.7;

const TOKEN =
  /#day|\b[a-z]{1,4}-[a-z]{0,3}\d\d[\w/-]*|\b[a-z]{2,3} \d{4}[\d -]*|\p{L}{1,5}[-/]?\d[\d/-]{2,}|\p{L}+|\d+|[?\p{Sc}]/gu;
const SENTENCE_END = /(?<=[!?\n]|[^\d]\.\s)\s*/;
const ANY_DAY =
  everyWord(String.raw`\d\d?([./])\d\d?\1\d{0,4}|\d{4}-\d\d-\d\d|${[...MONTHS.keys(), ...WEEKDAYS.keys()].join('|')}
   yesterday|last night|this morning|days ago|(?:vor)?gestern|heute (?:fruh|morgen)
   avant-hier|hier (?:soir|matin)|ce matin|(?:ante)?ayer|anoche|esta manana`);

/** Prefix of the features that say what a text is about, as opposed to how it is phrased. */
const TOPIC = 'topic:';
/** Stands for the digits of a code such as AB-123. */
const CODE = '#';
const DAY = '#day';
/** Marks a topic that is a sense and not a stem. */
const MATTER = '~';

/** Sentence by sentence: one that asks counts for more, and one that only supposes says less about what happened. */
export function featuresOf(text: string, weight = 1, features: Features = new Map()): Features {
  const sentences = flatten(text.slice(0, MAX_WORDS * 10))
    .replace(ANY_DAY, DAY)
    .split(SENTENCE_END);
  let position = 0;
  for (const sentence of sentences) {
    if (position >= MAX_WORDS) break;
    const words = (sentence.match(TOKEN) ?? []).slice(0, MAX_WORDS - position).map(generalise);
    const emphasis = weight * (position < OPENING_WORDS ? 1 : 0.6) * (asks(sentence) ? ASKING_WEIGHT : 1);
    const add = (feature: string, share: number): void => {
      features.set(feature, Math.max(share * emphasis, features.get(feature) ?? 0));
    };

    const supposes = MOODS.supposing.test(sentence);
    const share = supposes ? SUPPOSED_WEIGHT : 1;
    for (const [feature, value] of wordFeatures(words)) add(feature, value * share);
    for (const mood of sensesIn(sentence, MOODS)) add(`mood:${mood}`, MOOD_WEIGHT);
    for (const matter of sensesIn(sentence, MATTERS)) add(`${TOPIC}${MATTER}${matter}`, MATTER_WEIGHT * share);
    if (!supposes && words.includes(DAY) && PAST_TENSE.test(sentence)) add('mood:recounting', 1);
    position += words.length;
  }
  if (position >= MIN_TELLING_WORDS && !sentences.some(asks)) features.set('mood:telling', 1);
  return features;
}

const asks = (sentence: string): boolean => sentence.includes('?') || MOODS.asking.test(sentence);

function sensesIn(sentence: string, senses: Record<string, RegExp>): string[] {
  return Object.entries(senses).flatMap(([sense, pattern]) => (pattern.test(sentence) ? [sense] : []));
}

/**
 * Stems, pairs of them side by side or near each other in any order, and runs of letters, which find a word inside a
 * compound or in a related language.
 */
function* wordFeatures(words: string[]): Generator<[feature: string, share: number]> {
  const stems: string[] = [];
  for (const [index, word] of words.entries()) {
    if (index > 0) yield [`pair:${stem(words[index - 1] ?? '')} ${stem(word)}`, 0.6];
    if (word.endsWith(CODE)) {
      yield [TOPIC + CODE, 0.3];
      yield [TOPIC + word, 0.7];
      yield [TOPIC + stem(word.slice(0, -1)), 0.3];
    } else if (!/^\p{L}{3}/u.test(word) || isCommonWord(word)) {
      yield [`word:${word}`, word === '?' ? 0.8 : 0.6];
    } else {
      const own = stem(word);
      yield [TOPIC + own, 1];
      for (const near of stems.slice(-NEAR_STEMS))
        yield [near < own ? `near:${near} ${own}` : `near:${own} ${near}`, 0.35];
      stems.push(own);
      yield [`word:${word}`, 0.5];
      for (let end = GRAM_LENGTH; end <= word.length; end++) yield [`gram:${word.slice(end - GRAM_LENGTH, end)}`, 0.3];
    }
  }
}

/** The stems that say what a text is about. */
export function topicsOf(features: Features): string[] {
  return [...features.keys()].filter((feature) => feature.startsWith(TOPIC)).map((topic) => topic.slice(TOPIC.length));
}

/** The kinds of code that a text cites, each known by its letters. */
export const codesOf = (topics: string[]): string[] => topics.filter((topic) => topic !== CODE && topic.endsWith(CODE));

export const mattersOf = (topics: string[]): string[] => topics.filter((topic) => topic.startsWith(MATTER));

/** Whether enough known stems are among a text's `topics`, or stand inside one of its compounds. */
export function sharesStems(features: Features, topics: string[], known: Set<string>, enough: number): boolean {
  const shared = new Set(topics.filter((topic) => known.has(topic)));
  if (shared.size >= enough) return true;
  for (const compound of [...features.keys()].filter((feature) => /^word:\p{L}{10}/u.test(feature))) {
    for (let start = 'word:'.length; start + STEM_LENGTH <= compound.length; start++) {
      const part = compound.slice(start, start + STEM_LENGTH);
      if (known.has(part)) shared.add(part);
    }
  }
  return shared.size >= enough;
}

function stem(word: string): string {
  return word
    .replace(/(?<=.{3})(?:ing|ed|es|e|s)$/, '')
    .replace(/y$/, 'i')
    .slice(0, STEM_LENGTH);
}

/** One code, number or sum is as good as another. */
function generalise(word: string): string {
  if (/\p{Sc}|^euros?$|^eur$/u.test(word)) return '#money';
  return /^\d/.test(word) ? '#number' : word.replace(/-.*|[/ ]?\d.*/, CODE);
}

/** The stems of a text's uncommon words: far quicker to get than its features, and enough to find texts like it. */
export function stemsOf(text: string): Set<string> {
  const words = flatten(text.slice(0, MAX_WORDS * 10)).match(/\p{L}{3,}/gu) ?? [];
  return new Set(words.filter((word) => !isCommonWord(word)).map(stem));
}
