// Why a person should check the purpose that was chosen. Nothing here changes the choice.
import { languageOfText } from '../../../common/language.js';
import type { Request, SortingTask } from '../../reading.js';
import { CLAUSE_END } from '../extract/mention.js';
import { DENIAL } from '../extract/ties.js';
import { anyWord, everyWord, flatten, LANGUAGES } from '../text/language.js';
import { ownAndForwarded, substanceOf, withoutCourtesies, type Letter } from '../text/letters.js';
import { featuresOf, stemsOf, topicsOf } from './features.js';
import { topicsOfExample, type Judge } from './judge.js';
import { sentencesOf } from './parts.js';
import { MATTERS, MOODS } from './senses.js';

type Purpose = SortingTask['purposes'][number];

/** How likely the purpose has to be. A newsletter is written to sound like the trade, so bulk mail needs more. */
const FIRM = { own: 0.8, bulk: 0.95 };
/** A way of speaking is a purpose's own if this share of its examples has it. */
const USUAL = 0.1;
const MAX_EXAMPLES = 200;
const MAX_QUOTE = 200;
const MAX_QUESTIONS = 3;

const PERHAPS = anyWord(`
  might|may (?:have|need|want) to|thinking (?:of|about)|vielleicht|eventuell|peut-etre|eventuellement
  quizas?|tal vez|si (?:no )?\\w+(?:mos|[ae]ra|[ae]se|o)`);
/** Conditions that only soften a request. */
const SOFTENER = everyWord(`
  (?:wonder\\w*|great|good|nice|lovely|appreciate it|apologies) if|if (?:it is |it's |that is |that's |at all |still )?(?:ok|okay|possible|available)
  (?:es )?ware (?:es |das )?(?:\\w+ )?(?:schon|nett|toll|super|moglich|dankbar)(?:, wenn)?|serait-(?:il|ce) possible`);
/** The words of "Could you confirm?" and "Is that possible?", which ask for nothing of their own. */
const POLITE = everyWord(`
  confirm\\w*|let (?:me|us) know|get back|help|advise|assist|possible|ok|okay|alright|all right|fine|work|suit|arrange\\w*|hope|well|today
  any(?:thing)? (?:else|more|further|other)(?: \\w+)?|need|next|happens|steps?|now|proceed|receiv\\w+|arrived?|free|available|day|week|come(?: round| out)?|some(?:one|body)
  bestatig\\w+|moglich|geht|passt|ordnung|helfen|bescheid|brauchen|benotigen|weiter\\w*|frei|konn\\w+|ware
  aider|convient|allez|besoin|autre chose|pouvez|pourriez|serait|disponible|libre|posible|ayudar\\w*|necesitan?|algo|pued\\w+|podri\\w+|seria|tal`);
const TELL_ME = anyWord(
  'tell|where|when|whether|sagen|mitteilen|wo|wann|ob|dire|indiquer|quand|decir\\w*|donde|cuando',
);

export interface Sorted {
  letter: Letter;
  purpose: Purpose;
  /** Absent if the purpose is that of the thread, and not the letter's own. */
  probability?: number;
  /** The parts that go to a person anyway. */
  others: Request[];
  bulk?: string;
}

export function doubtsOn(sorted: Sorted, judge: Judge): string[] {
  const { letter, purpose, probability } = sorted;
  const language = languageOfText(withoutCourtesies(letter.own)) ?? letter.language;
  if (language && !LANGUAGES.includes(language)) {
    const name = new Intl.DisplayNames('en', { type: 'language' }).of(language);
    return [`It seems to be in ${name}, which only a model can read.`];
  }
  const known = knownOf(purpose);
  const choice = probability === undefined ? undefined : (hedgeIn(sorted, known, judge) ?? weaknessOf(sorted, known));
  const questions = known.isForQuestions ? [] : questionsIn(sorted, known, judge).slice(0, MAX_QUESTIONS);
  return [
    ...(choice ? [`It was taken for "${purpose.id}", but ${choice}`] : []),
    ...(questions.length > 0 ? [`It also asks what the reply may not answer: ${questions.map(quoted).join(' ')}`] : []),
  ];
}

/** What a purpose's examples speak of, and how. `core` is what its name says, or half of them. */
type Known = { topics: Set<string>; core: Set<string>; examples: string[]; isForQuestions: boolean };

function knownOf({ id, description, examples: all }: Purpose): Known {
  const counts = new Map<string, number>();
  for (const topic of all.flatMap(topicsOfExample)) counts.set(topic, (counts.get(topic) ?? 0) + 1);
  const common = [...counts].flatMap(([topic, count]) => (count >= Math.max(2, all.length / 2) ? topic : []));
  const examples = all.slice(0, MAX_EXAMPLES).map(flatten);
  const questions = examples.filter((text) => text.includes('?') || MOODS.wondering.test(text));
  return {
    topics: new Set([...counts.keys(), ...topicsOfExample(`${id} ${description}`)]),
    core: new Set([...common.filter((topic) => !topic.endsWith('#')), ...stemsOf(id)]),
    examples,
    isForQuestions: questions.length > examples.length / 2,
  };
}

const topicsIn = (text: string): string[] => topicsOf(featuresOf(text));
const quoted = (text: string): string => `"${text.replace(/\s+/g, ' ').slice(0, MAX_QUOTE)}"`;

export const advertises = ({ own }: Letter): boolean => MATTERS.selling.test(flatten(own));

function weaknessOf({ letter, probability = 1, bulk }: Sorted, known: Known): string | undefined {
  const text = substanceOf(letter);
  if (bulk && (probability < FIRM.bulk || advertises(letter))) return `it is ${bulk}.`;
  if (probability < FIRM.own) return 'it is only a little like the examples.';
  const topics = topicsIn(text);
  const shared = topics.filter((topic) => known.topics.has(topic));
  const isNarrow = shared.length < 2 && topics.length > 2 && !shared.some((topic) => known.core.has(topic));
  return isNarrow ? 'it has hardly a word in common with the examples.' : undefined;
}

function supposes(flat: string): boolean {
  const text = flat.replace(SOFTENER, '');
  return MOODS.supposing.test(text) || PERHAPS.test(text);
}

/** "Not working" and "cannot come" state a matter, and deny none. */
function denies(flat: string): boolean {
  return DENIAL.test(flat) && !Object.values(MATTERS).some((matter) => DENIAL.test(matter.exec(flat)?.[0] ?? ''));
}

const clausesOf = (sentence: string): string[] => sentence.split(CLAUSE_END).flatMap((part) => part.split(': '));

/** The subject does not count here: "Cancellation" heads a question about one just as well. */
function hedgeIn({ letter, purpose }: Sorted, known: Known, judge: Judge): string | undefined {
  if (known.isForQuestions) return undefined;
  const sentences = ownAndForwarded(letter).flatMap(sentencesOf);
  const hedges = [
    { verb: 'only supposed', split: (sentence: string) => [sentence], test: supposes, isLike: supposes },
    { verb: 'denied', split: clausesOf, test: denies, isLike: (text: string) => DENIAL.test(text) },
  ];
  for (const { verb, split, test, isLike } of hedges) {
    const parts = sentences.flatMap(split);
    const hedged = parts.filter((part) => test(flatten(part)));
    if (hedged.length === 0) continue;
    const rest = featuresOf(parts.filter((part) => !hedged.includes(part)).join('\n'));
    // What the examples hedge in the same way is how this purpose is asked for.
    const alike = known.examples.flatMap(sentencesOf).flatMap(split).filter(test);
    const harmless = new Set([...topicsOf(rest), ...alike.flatMap(topicsOfExample)]);
    const holding = (topics: Set<string>): string | undefined =>
      hedged.find((part) => topicsIn(part).some((topic) => topics.has(topic) && !harmless.has(topic)));
    // Where examples say "is not working", a mail may well say "won't flush".
    const isUnusual = known.examples.filter(isLike).length < USUAL * Math.max(1, known.examples.length);
    const needsThem = isUnusual && judge.chanceOf(purpose.id, rest) < FIRM.own;
    const words = holding(known.core) ?? (needsThem ? holding(known.topics) : undefined);
    if (words) return `that rests on what is ${verb}: ${quoted(words)}`;
  }
  return undefined;
}

/** Those that are neither the request itself nor mere courtesy. */
function questionsIn({ letter, purpose, others }: Sorted, known: Known, judge: Judge): string[] {
  const sentences = sentencesOf(letter.own).filter((sentence) => /\p{L}/u.test(sentence));
  if (sentences.length < 2) return [];
  return sentences.filter((sentence) => {
    if (!sentence.endsWith('?') || others.some(({ words }) => words.includes(sentence))) return false;
    const flat = flatten(sentence);
    const topics = topicsIn(flat.replace(POLITE, ' '));
    const asksToAct = MOODS.asking.test(flat) && !TELL_ME.test(flat) && !MOODS.wondering.test(flat);
    if (asksToAct || topics.every((topic) => known.topics.has(topic))) return false;
    const chance = judge.chanceOf(purpose.id, featuresOf(sentence));
    return chance < (topics.some((topic) => known.core.has(topic)) ? 0.5 : FIRM.own);
  });
}
