import { fold } from '../../../common/words.js';
import { isCommonWord, MONTHS, WEEKDAYS } from '../text/language.js';

export type Features = Map<string, number>;

const STEM_LENGTH = 5;
const GRAM_LENGTH = 4;
/** What a message is for is mostly said at its start. */
const OPENING_WORDS = 70;
const MAX_WORDS = 400;
const TOKEN = /\p{L}{1,5}[-/]?\d[\d/-]{2,}|\p{L}+|\d+|[?\p{Sc}]/gu;
const NEAR_DAY = /^(?:yesterday|gestern|vorgestern|ayer|anoche)$/;

/** Prefix of the features that say what a text is about, as opposed to how it is phrased. */
const TOPIC = 'topic:';
/** Stands for the digits of a code such as AB-123. */
const CODE = '#';

/** Stems, pairs of them, and runs of letters, which find a word inside a compound or in a related language. */
export function featuresOf(text: string, weight = 1, features: Features = new Map()): Features {
  const words = (fold(text).match(TOKEN) ?? []).slice(0, MAX_WORDS).map(generalise);
  words.forEach((word, index) => {
    const add = (feature: string, share: number): void => {
      const value = share * weight * (index < OPENING_WORDS ? 1 : 0.6);
      features.set(feature, Math.max(value, features.get(feature) ?? 0));
    };
    if (index > 0) add(`pair:${stem(words[index - 1] ?? '')} ${stem(word)}`, 0.5);
    if (word.endsWith(CODE)) {
      add(TOPIC + CODE, 0.3);
      add(TOPIC + word, 0.7);
      return add(TOPIC + stem(word.slice(0, -1)), 0.3);
    }
    if (!/^\p{L}{3}/u.test(word) || isCommonWord(word)) return add(`word:${word}`, word === '?' ? 0.8 : 0.45);
    add(TOPIC + stem(word), 1);
    add(`word:${word}`, 0.5);
    const grams = word.length - GRAM_LENGTH + 1;
    for (let start = 0; start < grams; start++) add(`gram:${word.slice(start, start + GRAM_LENGTH)}`, 0.3);
  });
  return features;
}

/** The stems that say what a text is about. */
export function topicsOf(features: Features): string[] {
  return [...features.keys()].flatMap((feature) => (feature.startsWith(TOPIC) ? [feature.slice(TOPIC.length)] : []));
}

/** How many of a text's stems are among the known ones, or stand inside one of its compounds. */
export function countShared(features: Features, known: Set<string>): number {
  const own = new Set(topicsOf(features));
  const compounds = [...features.keys()].filter((feature) => /^word:\p{L}{10}/u.test(feature)).join();
  return [...known].filter((topic) => own.has(topic) || (topic.length === STEM_LENGTH && compounds.includes(topic)))
    .length;
}

function stem(word: string): string {
  return word
    .replace(/(?<=.{3})(?:ing|ed|es|e|s)$/, '')
    .replace(/y$/, 'i')
    .slice(0, STEM_LENGTH);
}

/** One code, number or day is as good as another. */
function generalise(word: string): string {
  if (MONTHS.has(word) || WEEKDAYS.has(word) || NEAR_DAY.test(word)) return '#day';
  if (/\p{Sc}|^euros?$|^eur$/u.test(word)) return '#money';
  return /^\d/.test(word) ? '#number' : word.replace(/[-/]?\d.*/, CODE);
}
