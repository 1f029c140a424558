// Which sentences of a mail say what it is for.
import type { SortingTask } from '../../reading.js';
import { featuresOf, stemsOf } from './features.js';
import type { KnownMail } from './lessons.js';
import { indexOf, shortened, type ExampleIndex } from './likeness.js';

type Purposes = SortingTask['purposes'];

const MAX_SENTENCES = 60;
// A stem weighs the purpose's share of the examples that hold it, which is 1 at most, and these.
const ANY_STEM = 0.15;
const NEW_STEM = 0.15;
const IN_SUBJECT = 0.6;
// Factors for a whole sentence.
const ASKING = 1.5;
const COURTEOUS = 0.3;
const FOR_EACH_BEFORE = 0.97;
const COURTESY = /\b(?:thank|hope|sorry|apolog|forward to|dank|hoffe|merci|esper[eo]|gracias)/i;

/** `place` is its index in the mail. */
export type Telling = { text: string; place: number; score: number };

/** The one best sentence of a mail as an example of the purpose. Undefined if it has none that is not one already. */
export function tellingSentence(mail: KnownMail, purposes: Purposes, purpose: string): string | undefined {
  const isNew = newAmong(purposes);
  const best = tellingSentences(mail, indexOf(purposes), purpose)[0]?.text;
  return best !== undefined && isNew(best) ? best : undefined;
}

/** Best first. One with no word of substance is left out. */
export function tellingSentences(
  { post, sentences }: KnownMail,
  { holders }: ExampleIndex,
  purpose: string,
): Telling[] {
  const subject = stemsOf(post.thread.at(-1)?.subject ?? '');
  function weightOf(stem: string): number {
    const users = holders.get(stem) ?? [];
    const share = users.length > 0 ? users.filter((one) => one.purpose === purpose).length / users.length : NEW_STEM;
    return ANY_STEM + share + (subject.has(stem) ? IN_SUBJECT : 0);
  }
  const scored = sentences.slice(0, MAX_SENTENCES).map((sentence, place) => {
    const text = shortened(sentence.replace(/\s+/g, ' ').trim());
    const stems = [...stemsOf(text)];
    const asks = text.includes('?') || featuresOf(text).has('mood:asking');
    const manner = (asks ? ASKING : COURTESY.test(text) ? COURTEOUS : 1) * FOR_EACH_BEFORE ** place;
    const weight = stems.reduce((total, stem) => total + weightOf(stem), 0);
    return { text, place, score: (manner * weight) / Math.sqrt(stems.length + 2) };
  });
  return scored.filter(({ score }) => score > 0).sort((one, other) => other.score - one.score);
}

/** A test that is passed once by each text that no purpose has as an example, whatever its case and punctuation. */
export function newAmong(purposes: Purposes): (text: string) => boolean {
  const keyOf = (text: string): string => text.toLowerCase().replace(/[\s.,!?]+/g, '');
  const known = new Set(purposes.flatMap(({ examples }) => examples.map(keyOf)));
  return (text) => known.size < known.add(keyOf(text)).size;
}
