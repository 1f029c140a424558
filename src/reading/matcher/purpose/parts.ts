// What single sentences of a mail are like.
import type { Judge as Question, Judgement, Request } from '../../reading.js';
import { DENIAL } from '../extract/ties.js';
import { anyWord, flatten } from '../text/language.js';
import { ownAndForwarded, withoutCourtesies, type Letter } from '../text/letters.js';
import { featuresOf, mattersOf, topicsOf, type Features } from './features.js';
import type { Judge } from './judge.js';

const MAX_SENTENCES = 60;
/** A sentence alone says little, so it has to be this likely. */
const CLEAR = 0.8;

const AND_ALSO = anyWord(
  `also|by the way|separately|p\\.? ?s|auss?erdem|ubrigens|zudem|aussi|par ailleurs|ademas|tambien`,
);
/** Only a number of one or two digits may be an ordinal, with a dot of its own. */
const PART_END = /(?<=[!?\n]|(?<!\b\d\d?|\b[Pp]\.?[Ss])\.\s)|, (?=(?:and|und|et|y) )/;

export const sentencesOf = (text: string): string[] =>
  withoutCourtesies(text)
    .split(PART_END, MAX_SENTENCES)
    .map((sentence) => sentence.trim());

/** A sentence that could be a request by itself. */
export type Part = { sentence: string; features: Features };

export function partsOf(letter: Letter): Part[] {
  return ownAndForwarded(letter)
    .flatMap(sentencesOf)
    .flatMap((sentence) => {
      const features = featuresOf(sentence);
      // Background, a cited code or a question by the way is like some purpose too, but neither asks for nor reports a matter.
      const asks = sentence.includes('?') ? mattersOf(topicsOf(features)).length > 0 : features.has('mood:asking');
      return asks || features.has('mood:recounting') || AND_ALSO.test(flatten(sentence))
        ? [{ sentence, features }]
        : [];
    });
}

/** The sentences that are clearly like another purpose than the mail's, as one request for each such purpose. */
export function otherRequests(judge: Judge, sentences: Part[], purpose: string): Request[] {
  const parts = new Map<string, string[]>();
  for (const { sentence, features } of sentences) {
    const verdict = judge(features);
    if (verdict.kind === 'purpose' && verdict.id !== purpose && verdict.probability >= CLEAR)
      parts.set(verdict.id, [...(parts.get(verdict.id) ?? []), sentence]);
  }
  return [...parts].map(([id, words]) => ({
    words,
    reason: `It looks like a second request, for "${id}", and without a model only one is handled in a mail.`,
  }));
}

export function judgementOf({ examples = [], choices }: Question, letters: Letter[]): Judgement {
  if (choices) return {};
  const texts = letters.flatMap(({ subject, own, enclosed }) => [own, subject, ...enclosed.map(({ text }) => text)]);
  const words = texts.flatMap(sentencesOf).find((sentence) => examples.some((example) => isLike(sentence, example)));
  return words === undefined ? { value: false } : { value: true, words };
}

/** It has most of the example's stems, or its only one beside the same word, and denies something if the example does. */
function isLike(sentence: string, example: string): boolean {
  const [own, known] = [featuresOf(sentence), featuresOf(example)];
  const stems = [...known.keys()].filter((feature) => /^topic:\p{L}+$/u.test(feature));
  const pairs = [...known.keys()].filter((pair) => pair.startsWith('pair:') && pair.includes(stems[0]?.slice(6) ?? ''));
  const hasMost = stems.filter((stem) => own.has(stem)).length > stems.length / 2;
  const isDeniedAlike = !DENIAL.test(flatten(example)) || DENIAL.test(flatten(sentence));
  return hasMost && isDeniedAlike && (stems.length > 1 || pairs.length === 0 || pairs.some((pair) => own.has(pair)));
}
