import { inSlices } from '../../../common/paced.js';
import type { Features } from './features.js';

const PASSES = 6;
/** Most rivals' examples are plainly not of a class, and are looked at again only every so many passes. */
const WHOLE_PASS_EVERY = 4;
/** A class's machine should give its own examples at least this, and those of its rivals at most that. */
const GOAL = { own: 1, rival: 0.25 };
/** The higher, the more it may miss a goal for the sake of small weights. */
const SOFTNESS = 0.3;
/** The parts that the machine and plain counting have in a score, and the count below which counting says little. */
const SHARE = { machine: 8, counting: 0.9 };
const SMOOTHING = 0.8;
/** An example is held against this many classes at most, so that the work grows with the examples alone. */
const MAX_RIVALS = 12;
const VOTES_PER_TERM = 8;
/** Only so many classes share the probability, so that it does not thin out as they grow in number. */
const MAX_CONTENDERS = 24;

/** The probability of each class, by its label. */
export type Classifier = (features: Features) => number[];

/** A few of many numbers, each with its index. */
type Sparse = { indexes: number[]; values: number[] };
/** What is known of one feature. `amounts` and `weights` are by label. Training ends with the logarithms of the amounts. */
type Term = { index: number; examples: number; amount: number; amounts: Sparse; weights: Sparse };
/** `rivals` are the examples of other classes that are most like its own. */
type Class = { size: number; own: Sparse[]; rivals: Sparse[] };

/**
 * A support vector machine for each class on TF-IDF, plus naive Bayes. The machine alone neglects a telling word if the
 * examples that hold it are told apart without it. The examples come class by class, and labels count up from 0.
 */
export async function train(labelled: Iterable<[label: number, Features]>): Promise<Classifier> {
  const termOf = new Map<string, Term>();
  const classes: Class[] = [];
  await inSlices(labelled, ([label, features]) => {
    const kind = (classes[label] ??= { size: 0, own: [], rivals: [] });
    const example = empty();
    features.forEach((value, feature) => {
      let term = termOf.get(feature);
      if (!term) {
        term = { index: termOf.size, examples: 0, amount: 0, amounts: empty(), weights: empty() };
        termOf.set(feature, term);
      }
      term.examples++;
      term.amount += value;
      kind.size += value;
      append(term.amounts, label, value);
      append(example, term.index, value);
    });
    kind.own.push(example);
  });

  const terms = [...termOf.values()];
  const examples = classes.flatMap(({ own }, label) => own.map((example) => ({ label, example })));
  const rarities = terms.map((term) => Math.log(1 + examples.length / term.examples));
  const users: number[][] = [];
  await inSlices(terms, ({ amounts }) => users.push(largest(amounts, VOTES_PER_TERM)));
  const votes = new Float64Array(classes.length);
  await inSlices(examples, ({ label, example }) => {
    weigh(example, rarities);
    for (const rival of rivalsOf(example, label, users, votes)) classes[rival]!.rivals.push(example);
  });

  const weights = new Float64Array(terms.length);
  for (const [label, kind] of classes.entries()) {
    await inSlices(await fit(kind, weights), ({ indexes }) => {
      for (const index of indexes) {
        if (weights[index] !== 0) append(terms[index]!.weights, label, weights[index]!);
        weights[index] = 0;
      }
    });
  }
  await inSlices(chunks(terms), (chunk) => {
    for (const { amounts } of chunk) amounts.values = amounts.values.map((amount) => Math.log1p(amount / SMOOTHING));
  });
  return classifierOf(
    termOf,
    rarities,
    classes.map(({ size }) => size),
  );
}

/** Apart from `train`, so that it does not keep the examples. */
function classifierOf(termOf: Map<string, Term>, rarities: number[], sizes: number[]): Classifier {
  const terms = [...termOf.values()];
  const wholeSize = sum(sizes);
  return (features) => {
    const vector = empty();
    features.forEach((value, feature) => {
      const term = termOf.get(feature);
      if (term) append(vector, term.index, value);
    });
    weigh(vector, rarities);
    const { indexes, values } = vector;
    const scores = new Float64Array(sizes.length);
    for (let at = 0; at < indexes.length; at++) {
      addTo(scores, terms[indexes[at]!]!.weights, SHARE.machine * values[at]!);
      addTo(scores, terms[indexes[at]!]!.amounts, SHARE.counting * values[at]!);
    }
    const least = scores.toSorted().at(-MAX_CONTENDERS) ?? -Infinity;
    const frequencies = indexes.map((index) => terms[index]!.amount / wholeSize / SMOOTHING);
    const odds = sizes.map((size, label) => {
      if (scores[label]! < least) return 0;
      // Only as much of a feature counts as is more than the size of the class leads one to expect.
      let expected = 0;
      for (let at = 0; at < values.length; at++) expected += values[at]! * Math.log(1 + frequencies[at]! * size);
      return Math.exp(scores[label]! - SHARE.counting * expected);
    });
    const total = sum(odds);
    return odds.map((odd) => odd / total);
  };
}

/**
 * Fills `weights`, by coordinate descent on the dual with a squared hinge loss, and gives the examples that have had a
 * part in them. It comes close to the one best answer, so a new example moves little but what is like it.
 */
async function fit({ own, rivals }: Class, weights: Float64Array): Promise<Set<Sparse>> {
  const stakes = [
    ...own.map((example) => ({ example, sign: 1, goal: GOAL.own, pull: 0 })),
    ...rivals.map((example) => ({ example, sign: -1, goal: GOAL.rival, pull: 0 })),
  ];
  const used = new Set<Sparse>();
  let due = stakes;
  for (let pass = 0; pass < PASSES; pass++) {
    due = pass % WHOLE_PASS_EVERY === 0 ? stakes : due.filter(({ pull }) => pull > 0);
    await inSlices(chunks(due), (chunk) => {
      for (const stake of chunk) {
        const lack = stake.sign * (stake.goal - dot(weights, stake.example)) - SOFTNESS * stake.pull;
        const step = Math.max(-stake.pull, lack / (1 + SOFTNESS));
        if (step === 0) continue;
        if (stake.pull === 0) used.add(stake.example);
        stake.pull += step;
        addTo(weights, stake.example, step * stake.sign);
      }
    });
  }
  return used;
}

/** Looking at the clock takes longer than one step does. */
function* chunks<Item>(items: Item[], size = 200): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** The other classes that use an example's terms most. `votes` is scratch space, and is left empty. */
function rivalsOf({ indexes, values }: Sparse, label: number, users: number[][], votes: Float64Array): number[] {
  const voted: number[] = [];
  for (let at = 0; at < indexes.length; at++) {
    for (const user of users[indexes[at]!]!) {
      if (user === label) continue;
      if (votes[user] === 0) voted.push(user);
      votes[user]! += values[at]!;
    }
  }
  const rivals = largest({ indexes: voted, values: voted.map((user) => votes[user]!) }, MAX_RIVALS);
  for (const user of voted) votes[user] = 0;
  return rivals;
}

/** The indexes of the largest values, in no order. */
function largest({ indexes, values }: Sparse, count: number): number[] {
  if (indexes.length <= count) return indexes;
  const least = new Float64Array(values).sort().at(-count)!;
  const above = indexes.filter((_, at) => values[at]! > least);
  return above.concat(indexes.filter((_, at) => values[at] === least)).slice(0, count);
}

/** Makes rare terms count for more, and the vector's length 1. */
function weigh({ indexes, values }: Sparse, rarities: number[]): void {
  let squares = 0;
  for (let at = 0; at < values.length; at++) squares += (values[at]! *= rarities[indexes[at]!]!) ** 2;
  for (let at = 0; at < values.length; at++) values[at]! /= Math.sqrt(squares);
}

const empty = (): Sparse => ({ indexes: [], values: [] });

/** Adds to the last entry if that has the same index. */
function append({ indexes, values }: Sparse, index: number, value: number): void {
  if (indexes.length > 0 && indexes[indexes.length - 1] === index) values[values.length - 1]! += value;
  else {
    indexes.push(index);
    values.push(value);
  }
}

function addTo(dense: Float64Array, { indexes, values }: Sparse, factor: number): void {
  for (let at = 0; at < indexes.length; at++) dense[indexes[at]!]! += factor * values[at]!;
}

function dot(dense: Float64Array, { indexes, values }: Sparse): number {
  let total = 0;
  for (let at = 0; at < indexes.length; at++) total += dense[indexes[at]!]! * values[at]!;
  return total;
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
