// A mail's only date need not be that of the matter. These are signs, in flattened text, that it dates something else.
import { anyWord } from '../text/language.js';
import type { DateMention } from './date-mentions.js';
import { SINCE } from './date-words.js';
import type { Field } from './fields.js';
import { clauseOf, distanceTo, matchesIn, sentenceOf, wordCount, type Context } from './mention.js';

const RELATIVE_CLAUSE = /, (?:which (?:i|we)|(?:das|den|die) (?:ich|wir)|que (?:j'|nous))[^,]*$/;
/** English can leave out the "which". Then the main verb follows the date. */
const BARE_RELATIVE_CLAUSE = /\b(?:the|my|our|an?) (?:\w+ ){1,3}(?:i|we) (?:\w+ ){1,3}$/;
const MAIN_VERB = /^ (?:was|were|is|are|has|have|got)\b/;
/** As in "It jammed, so we took the stairs on 5 March". */
const CONSEQUENCE =
  /(?:, and|\b(?:so (?:i|we|the)|and (?:then|i|we)|und (?:dann|ich|wir)|deshalb|et (?:j'ai|je|nous)|donc|asi que)) (?:(?! when | while )[^,;])*$/;
/** What the writer did, as opposed to where they were or what they were in the middle of. */
const OWN_DEED = /\b(?:(?:i|we) (?!was|were|had)|wir (?:sind|haben)|ich (?:bin|habe)|nous avons|j'ai)/;
/** News, told with no time of its own. */
const PERFECT = /(?<!\b(?:i|we|it|this|that|you|which)) ha(?:s|ve) (?:just |been )?[a-z]{2,}(?:ed|en|st|ne)\b/;
const NOW = anyWord('now|since then|jetzt|nun|inzwischen|maintenant|ahora');
const ONLY_DATES =
  /\b(?:(?:it|this|that) was(?! [a-z]{3,}ed\b)|(?:das|es) war|c'etait|fue(?! [a-z]{3,}[ai]d[oa]\b)|date|datum|fecha)\b/;
const POINTS_BACK = /^\s*(?:it|this|that|they|he|she)\b/;

/** As in "The unit we got on 3 March has stopped". */
export function datesBackground(field: Field, mention: DateMention): boolean {
  if (field.schema.near === undefined) return false;
  const sentence = sentenceOf(mention);
  const clause = clauseOf(mention);
  const lead = { before: sentence.before, after: '' };
  if (tells(field, lead) || distanceTo(field.cues, lead) < Infinity) return false;
  if (BARE_RELATIVE_CLAUSE.test(clause.before) && MAIN_VERB.test(clause.after)) return true;
  const rest = { before: '', after: sentence.after.split(',', 1)[0] ?? '' };
  return RELATIVE_CLAUSE.test(sentence.before) && !tells(field, rest) && tells(field, sentence);
}

/** The date's own words do not tell the matter, and those around them put it at another time. */
export function datesOtherEvent(field: Field, mention: DateMention): boolean {
  if (field.schema.near === undefined) return false;
  const sentence = sentenceOf(mention);
  if (tells(field, sentence)) return CONSEQUENCE.test(sentence.before) && !isBare(mention);
  // "Since 3 March" dates a state.
  if (SINCE.test(clauseOf(mention).before)) return true;
  return !isBare(mention) && (followsMatter(field, mention) || precedesNews(field, mention));
}

/** As in "That was on 3 March". */
export function isBare(mention: DateMention): boolean {
  const { before, after } = clauseOf(mention);
  return ONLY_DATES.test(before) || wordCount(before + after) <= 2;
}

const tells = (field: Field, context: Context): boolean => distanceTo(field.near, context) < Infinity;

/** An earlier sentence told the matter, in the field's words or as news. */
function followsMatter(field: Field, mention: DateMention): boolean {
  const { before } = sentenceOf(mention);
  const earlier = mention.passage.flat.slice(0, mention.start - before.length);
  const opensAccount = wordCount(before) <= 2 || POINTS_BACK.test(before);
  return earlier.search(field.near) >= 0 || (PERFECT.test(earlier) && !opensAccount);
}

/** As in "We moved in on 3 March. Now it has jammed". */
function precedesNews(field: Field, mention: DateMention): boolean {
  const { before, after } = clauseOf(mention);
  const told = matchesIn(mention.passage, field.near).find(({ start }) => start > mention.end);
  if (!told || !OWN_DEED.test(before + after)) return false;
  const news = clauseOf(told).before + told.match[0];
  return PERFECT.test(news) || NOW.test(news);
}
