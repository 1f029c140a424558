import { LRUCache } from 'lru-cache';
import { sha256 } from '../../../common/hash.js';
import { wordsOf } from '../../../common/words.js';
import type { PurposeRequest } from '../../model.js';
import { train } from './classifier.js';
import { EVERYDAY_MAIL } from './everyday-mail.js';
import { countShared, featuresOf, topicsOf, type Features } from './features.js';

type Purposes = PurposeRequest['purposes'];

/** An example that shares this much of its stems with everyday mail makes that kind of mail the purpose's own. */
const SAME_KIND = 0.45;
/** How much likelier than the next one the best purpose has to be. */
const MIN_LEAD = 1.3;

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
  const isClaimed = (kind: Features[]): boolean =>
    classes.flat().some((example) => kind.some((everyday) => isSameKind(example, everyday)));
  const everyday = EVERYDAY_MAIL.map((kind) => kind.map((text) => featuresOf(text))).filter((kind) => !isClaimed(kind));
  const classify = train([...classes, everyday.flat()]);
  const vocabularies = classes.map((examples) => new Set(examples.flatMap(topicsOf)));

  return (features) => {
    const [best, second] = classify(features)
      .map((probability, index) => ({ probability, index }))
      .sort((one, other) => other.probability - one.probability);
    if (!best || !second) return { kind: 'unsure' };
    const id = purposes[best.index]?.id;
    if (id === undefined) return { kind: 'everyday', probability: best.probability };
    if (purposes[second.index] && best.probability < second.probability * MIN_LEAD) return { kind: 'unsure' };
    // Being the best of few says little, so the message must also share its subject with the examples.
    const isOnTopic =
      countShared(features, vocabularies[best.index] ?? new Set()) >= (topicsOf(features).length <= 5 ? 1 : 2);
    return isOnTopic ? { kind: 'purpose', id, probability: best.probability } : { kind: 'unsure' };
  };
}

function isSameKind(one: Features, other: Features): boolean {
  const [topics, otherTopics] = [topicsOf(one), topicsOf(other)];
  const shared = topics.filter((topic) => otherTopics.includes(topic)).length;
  return shared >= 2 && shared / Math.sqrt(topics.length * otherTopics.length) >= SAME_KIND;
}
