import { deu, eng, fra, spa } from 'stopword';
import { fold, wordsOf } from '../../../common/words.js';

export const LANGUAGES = ['en', 'de', 'fr', 'es'];
const MORE_COMMON_WORDS = `hello hi dear please thanks thank regards not no will so just its us she when yesterday
  hallo geehrte bitte danke grüße gestern bonjour merci cordialement madame monsieur voici vers soir matin
  hola buenos buenas gracias saludos favor es fue ha he han hemos está este esta son mis ayer`;
const COMMON_WORDS = new Set([eng, deu, fra, spa, wordsOf(MORE_COMMON_WORDS)].flat().map(fold));

/** Whether a folded word is too common, in any of the languages, to say what a text is about. */
export const isCommonWord = (word: string): boolean => COMMON_WORDS.has(word);

/** Folds case and accents and keeps every position, so that a match can be found again in the original. */
export function flatten(text: string): string {
  return text
    .replace(/[’‘`´]/g, "'")
    .replace(/[^\n -@[-~]/g, (character) => (/\s/.test(character) ? ' ' : (fold(character)[0] ?? ' ')));
}

/** Matches any of the alternatives as whole words in flattened text. Line breaks between them count as `|`. */
export function anyWord(alternatives: string): RegExp {
  return new RegExp(`(?<![a-z0-9])(?:${alternatives.trim().replace(/\s*\n\s*/g, '|')})(?![a-z0-9])`);
}

/** The same, for finding every match. */
export const everyWord = (alternatives: string): RegExp => new RegExp(anyWord(alternatives), 'g');

/** The names of the weekdays from Sunday, or else of the months, as the runtime spells them, each with its index. */
export function calendarNames(locales: readonly string[], options: Intl.DateTimeFormatOptions): [string, number][] {
  return locales.flatMap((locale) => {
    const format = new Intl.DateTimeFormat(locale, { ...options, timeZone: 'UTC' });
    return Array.from({ length: options.weekday ? 7 : 12 }, (_, index): [string, number] => {
      const parts = format.formatToParts(options.weekday ? Date.UTC(2023, 0, 1 + index) : Date.UTC(2023, index));
      const name = parts.find(({ type }) => type === 'weekday' || type === 'month')?.value ?? '';
      return [wordsOf(name).at(-1) ?? '', index];
    });
  });
}

export const WEEKDAYS = new Map(calendarNames(LANGUAGES, { weekday: 'long' }));
export const MONTHS = new Map(calendarNames(LANGUAGES, { month: 'long' }));

const NUMBER_WORDS = new Map(
  [
    'one two three four five six seven eight nine ten eleven twelve',
    'einem zwei drei vier funf sechs sieben acht neun zehn elf zwolf',
    'un deux trois quatre cinq six sept huit neuf dix onze douze',
    'uno dos tres cuatro cinco seis siete ocho nueve diez once doce',
  ].flatMap((words) => words.split(' ').map((word, index) => [word, index + 1] as const)),
);

/** A small number in digits or as a word, for use inside a pattern. */
export const COUNT = String.raw`\d{1,2}|${[...NUMBER_WORDS.keys()].join('|')}`;

/** The value of a match of `COUNT`. An article, as in "a week", is 1. */
export const countOf = (word: string): number => NUMBER_WORDS.get(word) ?? (Number(word) || 1);
