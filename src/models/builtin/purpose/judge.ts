import { LRUCache } from 'lru-cache';
import { sha256 } from '../../../common/hash.js';
import { wordsOf } from '../../../common/words.js';
import type { PurposeRequest } from '../../model.js';
import { train } from './classifier.js';
import { EVERYDAY_MAIL } from './everyday-mail.js';
import { codesOf, countShared, featuresOf, mattersOf, topicsOf, type Features } from './features.js';

type Purposes = PurposeRequest['purposes'];

/** An example that shares this much of its stems with everyday mail makes that kind of mail the purpose's own. */
const SAME_KIND = 0.45;
/** How much likelier than the next one the best purpose has to be. */
const MIN_LEAD = 1.2;
const MIN_PROBABILITY = 0.15;
/** One shared stem is enough for a purpose this likely, or for a message with this few. */
const LIKELY = 0.4;
const FEW_TOPICS = 5;

interface Guess {
  /** Absent for a kind of everyday mail. */
  id?: string;
  probability: number;
  isOnTopic: boolean;
}

export type Verdict =
  { kind: 'purpose'; id: string; probability: number } | { kind: 'everyday'; probability: number } | { kind: 'unsure' };

export type Judge = (features: Features) => Verdict;

// Keyed by the purposes' whole text, so an entry can never be stale.
const judges = new LRUCache<string, Judge, Purposes>({ max: 20, memoMethod: (_, __, { context }) => learn(context) });

export function judgeFor(purposes: Purposes): Judge {
  return judges.memo(sha256(JSON.stringify(purposes)), { context: purposes });
}

function learn(purposes: Purposes): Judge {
  const classes = purposes.map(({ id, description, examples }) =>
    [`${wordsOf(id).join(' ')} ${description}`, ...examples].map((text) => featuresOf(text)),
  );
  const exampleTopics = classes.flat().map(topicsOf);
  const isClaimed = (kind: Features[]): boolean =>
    kind.map(topicsOf).some((everyday) => exampleTopics.some((example) => isSameKind(example, everyday)));
  const everyday = EVERYDAY_MAIL.map((kind) => kind.map((text) => featuresOf(text))).filter((kind) => !isClaimed(kind));
  const kinds = [...classes, ...everyday];
  const classify = train(kinds);
  const vocabularies = kinds.map((examples) => new Set(examples.flatMap(topicsOf)));
  const codes = new Set(classes.flat().flatMap(codesOf));

  /** Being the best of few says little, so the message must also share its subject with the examples. */
  function isOnTopic(features: Features, index: number, probability: number): boolean {
    const vocabulary = vocabularies[index] ?? new Set();
    // A code like those in the examples shows that the message is meant for this mailbox.
    if (codesOf(features).some((code) => codes.has(code)))
      return index < purposes.length || mattersOf(features).some((matter) => vocabulary.has(matter));
    const needed = topicsOf(features).length <= FEW_TOPICS || probability >= LIKELY ? 1 : 2;
    return probability >= MIN_PROBABILITY && countShared(features, vocabulary) >= needed;
  }

  return (features) =>
    verdictOn(
      classify(features).map((probability, index) => ({
        id: purposes[index]?.id,
        probability,
        isOnTopic: isOnTopic(features, index, probability),
      })),
    );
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

function isSameKind(topics: string[], otherTopics: string[]): boolean {
  const shared = topics.filter((topic) => otherTopics.includes(topic)).length;
  return shared >= 2 && shared / Math.sqrt(topics.length * otherTopics.length) >= SAME_KIND;
}
