import { LRUCache } from 'lru-cache';
import { sha256 } from '../../../common/hash.js';
import { wordsOf } from '../../../common/words.js';
import type { SortingTask } from '../../reading.js';
import { train } from './classifier.js';
import { EVERYDAY_MAIL } from './everyday-mail.js';
import { byId } from './likeness.js';
import { codesOf, sharesStems, featuresOf, mattersOf, topicsOf, type Features } from './features.js';

type Purposes = SortingTask['purposes'];

/** An example that shares this much of its stems with everyday mail makes that kind of mail the purpose's own. */
const SAME_KIND = 0.45;
/** How much likelier than the next one the best purpose has to be. Among many, a narrow lead is more often luck. */
const LEAD = { least: 1.2, forEachPurpose: 0.01, most: 1.7 };
const MIN_PROBABILITY = 0.15;
/** One shared stem is enough for a purpose this likely, or for a message with this few. */
const LIKELY = 0.4;
const FEW_TOPICS = 5;
const MAX_KEPT_EXAMPLES = 100_000;
const MAX_KEPT_FEATURES = 1_000_000;

/** `id` is absent for a kind of everyday mail. */
type Guess = { id?: string; probability: number; isOnTopic: boolean };

export type Verdict =
  { kind: 'purpose'; id: string; probability: number } | { kind: 'everyday'; probability: number } | { kind: 'unsure' };

export interface Judge {
  (features: Features): Verdict;
  /** The probability of one purpose, whatever the verdict. */
  chanceOf(purpose: string, features: Features): number;
}

// Keyed by the purposes' whole text, so an entry can never be stale. Mail that comes meanwhile waits for the promise.
const judges = new LRUCache<string, Promise<Judge>>({ maxSize: MAX_KEPT_EXAMPLES });

export function judgeFor(purposes: Purposes): Promise<Judge> {
  const key = sha256(JSON.stringify(purposes));
  const judge = judges.get(key) ?? learn(purposes);
  const count = purposes.reduce((total, { examples }) => total + examples.length, MAX_KEPT_EXAMPLES / 20);
  judges.set(key, judge, { size: Math.min(count, MAX_KEPT_EXAMPLES / 2) });
  return judge;
}

/** An example as it is learnt. `claims` are the kinds of everyday mail that it is like. */
type Studied = { features: Features; topics: string[]; claims: string[][] };

let everydayTopics: Set<string>[][] | undefined;

// Reading the examples takes far longer than learning from them, and an edit leaves nearly all as they were.
const studied = new LRUCache<string, Studied>({
  maxSize: MAX_KEPT_FEATURES,
  sizeCalculation: ({ features }, text) => 1 + features.size + Math.ceil(text.length / 50),
  memoMethod(text) {
    const features = featuresOf(text);
    const topics = topicsOf(features);
    const kinds = (everydayTopics ??= EVERYDAY_MAIL.map((texts) =>
      texts.map((one) => new Set(topicsOf(featuresOf(one)))),
    ));
    const claims = EVERYDAY_MAIL.filter((_, kind) => kinds[kind]?.some((set) => isSameKind(topics, set)));
    return { features, topics, claims };
  },
});

export const topicsOfExample = (text: string): string[] => studied.memo(text).topics;

/** Unlike `judgeFor`, it keeps nothing: for purposes that are only being tried. */
export async function learn(given: Purposes): Promise<Judge> {
  const purposes = byId(given);
  const vocabularies: Set<string>[] = [];
  const codes = new Set<string>();
  const unclaimed = new Set(EVERYDAY_MAIL);

  function* classOf(texts: string[], isPurpose: boolean): Generator<[number, Features]> {
    const vocabulary = new Set<string>();
    for (const text of texts) {
      const { features, topics, claims } = studied.memo(text);
      topics.forEach((topic) => vocabulary.add(topic));
      if (isPurpose) claims.forEach((kind) => unclaimed.delete(kind));
      yield [vocabularies.length, features];
    }
    if (isPurpose) codesOf([...vocabulary]).forEach((code) => codes.add(code));
    vocabularies.push(vocabulary);
  }
  function* examples(): Generator<[number, Features]> {
    for (const { id, description, examples } of purposes)
      yield* classOf([`${wordsOf(id).join(' ')} ${description}`, ...examples], true);
    for (const texts of unclaimed) yield* classOf(texts, false);
  }
  const classify = await train(examples());
  const lead = Math.min(LEAD.least + LEAD.forEachPurpose * purposes.length, LEAD.most);

  function judge(features: Features): Verdict {
    const topics = topicsOf(features);
    // A code like those in the examples shows that the message is meant for this mailbox.
    const citesCode = codesOf(topics).some((code) => codes.has(code));
    /** Being the best of few says little, so the message must also share its subject with the examples. */
    function guess(probability: number, label: number): Guess {
      const id = purposes[label]?.id;
      const known = vocabularies[label]!;
      const needed = topics.length <= FEW_TOPICS || probability >= LIKELY ? 1 : 2;
      const isOnTopic = citesCode
        ? id !== undefined || mattersOf(topics).some((matter) => known.has(matter))
        : probability >= MIN_PROBABILITY && sharesStems(features, topics, known, needed);
      return { id, probability, isOnTopic };
    }
    return verdictOn(
      classify(features)
        .map(guess)
        .filter(({ probability }) => probability > 0),
      lead,
    );
  }
  const chanceOf: Judge['chanceOf'] = (purpose, features) =>
    classify(features)[purposes.findIndex(({ id }) => id === purpose)] ?? 0;
  return Object.assign(judge, { chanceOf });
}

function verdictOn(guesses: Guess[], lead: number): Verdict {
  const [best, second] = guesses
    .filter(({ id, isOnTopic }) => id !== undefined || isOnTopic)
    .sort((one, other) => other.probability - one.probability);
  if (!best?.isOnTopic) return { kind: 'unsure' };
  const { id, probability } = best;
  if (id === undefined) return { kind: 'everyday', probability };
  const isClose = second?.id !== undefined && probability < second.probability * lead;
  return isClose ? { kind: 'unsure' } : { kind: 'purpose', id, probability };
}

function isSameKind(topics: string[], otherTopics: Set<string>): boolean {
  const shared = topics.filter((topic) => otherTopics.has(topic)).length;
  return shared >= 2 && shared / Math.sqrt(topics.length * otherTopics.size) >= SAME_KIND;
}
