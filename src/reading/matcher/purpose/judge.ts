import { LRUCache } from 'lru-cache';
import { sha256 } from '../../../common/hash.js';
import { wordsOf } from '../../../common/words.js';
import type { SortingTask } from '../../reading.js';
import { train } from './classifier.js';
import { EVERYDAY_MAIL } from './everyday-mail.js';
import { codesOf, countShared, featuresOf, mattersOf, topicsOf, type Features } from './features.js';

type Purposes = SortingTask['purposes'];

/** An example that shares this much of its stems with everyday mail makes that kind of mail the purpose's own. */
const SAME_KIND = 0.45;
/** How much likelier than the next one the best purpose has to be. */
const MIN_LEAD = 1.2;
const MIN_PROBABILITY = 0.15;
/** One shared stem is enough for a purpose this likely, or for a message with this few. */
const LIKELY = 0.4;
const FEW_TOPICS = 5;
const MAX_KEPT_EXAMPLES = 100_000;

/** `id` is absent for a kind of everyday mail. */
type Guess = { id?: string; probability: number; isOnTopic: boolean };

export type Verdict =
  { kind: 'purpose'; id: string; probability: number } | { kind: 'everyday'; probability: number } | { kind: 'unsure' };

export type Judge = (features: Features) => Verdict;

// Keyed by the purposes' whole text, so an entry can never be stale. Mail that comes meanwhile waits for the promise.
const judges = new LRUCache<string, Promise<Judge>>({ maxSize: MAX_KEPT_EXAMPLES });

export function judgeFor(purposes: Purposes): Promise<Judge> {
  const key = sha256(JSON.stringify(purposes));
  const judge = judges.get(key) ?? learn(purposes);
  const count = purposes.reduce((total, { examples }) => total + examples.length, MAX_KEPT_EXAMPLES / 20);
  judges.set(key, judge, { size: Math.min(count, MAX_KEPT_EXAMPLES / 2) });
  return judge;
}

async function learn(purposes: Purposes): Promise<Judge> {
  const vocabularies: Set<string>[] = [];
  const codes = new Set<string>();
  let unclaimed = EVERYDAY_MAIL.map((texts) => ({
    texts,
    sets: texts.map((text) => new Set(topicsOf(featuresOf(text)))),
  }));

  function* examples(): Generator<[number, Features]> {
    for (const { id, description, examples } of purposes) {
      const vocabulary = new Set<string>();
      for (const text of [`${wordsOf(id).join(' ')} ${description}`, ...examples]) {
        const features = featuresOf(text);
        const topics = topicsOf(features);
        topics.forEach((topic) => vocabulary.add(topic));
        codesOf(topics).forEach((code) => codes.add(code));
        unclaimed = unclaimed.filter(({ sets }) => !sets.some((everyday) => isSameKind(topics, everyday)));
        yield [vocabularies.length, features];
      }
      vocabularies.push(vocabulary);
    }
    for (const { texts, sets } of unclaimed) {
      for (const text of texts) yield [vocabularies.length, featuresOf(text)];
      vocabularies.push(new Set(sets.flatMap((topics) => [...topics])));
    }
  }
  const classify = await train(examples());

  return (features) => {
    const topics = topicsOf(features);
    // A code like those in the examples shows that the message is meant for this mailbox.
    const citesCode = codesOf(topics).some((code) => codes.has(code));
    /** Being the best of few says little, so the message must also share its subject with the examples. */
    function guess(probability: number, label: number): Guess {
      const [id, known = new Set<string>()] = [purposes[label]?.id, vocabularies[label]];
      const needed = topics.length <= FEW_TOPICS || probability >= LIKELY ? 1 : 2;
      const isOnTopic = citesCode
        ? id !== undefined || mattersOf(topics).some((matter) => known.has(matter))
        : probability >= MIN_PROBABILITY && countShared(features, known) >= needed;
      return { id, probability, isOnTopic };
    }
    return verdictOn(classify(features).map(guess));
  };
}

function verdictOn(guesses: Guess[]): Verdict {
  const [best, second] = guesses
    .filter(({ id, isOnTopic }) => id !== undefined || isOnTopic)
    .sort((one, other) => other.probability - one.probability);
  if (!best?.isOnTopic) return { kind: 'unsure' };
  const { id, probability } = best;
  if (id === undefined) return { kind: 'everyday', probability };
  const isClose = second?.id !== undefined && probability < second.probability * MIN_LEAD;
  return isClose ? { kind: 'unsure' } : { kind: 'purpose', id, probability };
}

function isSameKind(topics: string[], otherTopics: Set<string>): boolean {
  const shared = topics.filter((topic) => otherTopics.has(topic)).length;
  return shared >= 2 && shared / Math.sqrt(topics.length * otherTopics.size) >= SAME_KIND;
}
