import { inSlices } from '../../../common/in-slices.js';
import type { Features } from './features.js';

const EPOCHS = 30;
const LEARNING_RATE = 1.5;
const DECAY = 0.01;
/** The part that plain counting has in a score, and the count below which it says little. */
const COUNTING_SHARE = 0.8;
const SMOOTHING = 0.8;
/** An example is weighed for this many classes at most, so that the work grows with the examples alone. */
const MAX_RIVALS = 24;
const VOTES_PER_TERM = 8;

/** The probability of each class, by its label. */
export type Classifier = (features: Features) => number[];

/** What is known of one feature. `amounts` are by label. */
type Term = { index: number; examples: number; amounts: Map<number, number> };
type Vector = { indexes: Int32Array; values: Float64Array };
/** A class's weights are the sum of its examples and its rivals' examples, each times its `pull`. */
type Stake = { label: number; pull: number; score: number; example: Example };
type Example = Vector & { label: number; stakes: Stake[] };

/**
 * Logistic regression on TF-IDF, plus naive Bayes. Regression alone neglects a telling word if the examples that
 * hold it are told apart without it. Labels count up from 0.
 */
export async function train(labelled: Iterable<[label: number, Features]>): Promise<Classifier> {
  const termOf = new Map<string, Term>();
  const examples: Example[] = [];
  const classes: { examples: number; size: number; stakes: Stake[] }[] = [];
  const vectorOf = (features: Features): Vector => ({
    indexes: Int32Array.from([...features.keys()].map((feature) => termOf.get(feature)!.index)),
    values: Float64Array.from([...features.values()]),
  });
  await inSlices(labelled, ([label, features]) => {
    const kind = (classes[label] ??= { examples: 0, size: 0, stakes: [] });
    kind.examples++;
    for (const [feature, value] of features) {
      const term = termOf.get(feature) ?? { index: termOf.size, examples: 0, amounts: new Map<number, number>() };
      termOf.set(feature, term);
      term.examples++;
      term.amounts.set(label, (term.amounts.get(label) ?? 0) + value);
      kind.size += value;
    }
    examples.push({ ...vectorOf(features), label, stakes: [] });
  });

  const terms = [...termOf.values()];
  const weigh = ({ indexes, values }: Vector): void => {
    indexes.forEach((index, at) => (values[at]! *= Math.log(1 + examples.length / terms[index]!.examples)));
    const length = Math.hypot(...values);
    values.forEach((value, at) => (values[at] = value / length));
  };
  const users: number[][] = [];
  await inSlices(terms, ({ amounts }) => users.push(largest(amounts, VOTES_PER_TERM)));
  await inSlices(examples, (example) => {
    weigh(example);
    example.stakes = rivalsOf(example, users, classes.length).map((label) => ({ label, pull: 0, score: 0, example }));
    for (const stake of example.stakes) classes[stake.label]!.stakes.push(stake);
  });

  const weights = new Float64Array(terms.length);
  // In whole-batch steps, so that the order of the examples does not matter. A small class learns faster.
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    await inSlices(classes, ({ stakes }) => {
      for (const { example, pull } of stakes) addTo(weights, example, pull);
      for (const stake of stakes) stake.score = dot(weights, stake.example);
      for (const { example } of stakes) clear(weights, example);
    });
    await inSlices(examples, ({ label, stakes }) => {
      const rate = LEARNING_RATE * Math.min(2, examples.length / classes.length / classes[label]!.examples);
      softmax(stakes.map(({ score }) => score)).forEach((probability, at) => {
        stakes[at]!.pull = stakes[at]!.pull * (1 - DECAY) + rate * (Number(at === 0) - probability);
      });
    });
  }

  const wholeSize = sum(classes.map(({ size }) => size));
  return (features) => {
    const vector = vectorOf(new Map([...features].filter(([feature]) => termOf.has(feature))));
    const scores = classes.map(() => 0);
    weigh(vector);
    addTo(weights, vector, 1);
    for (const example of examples) {
      const likeness = dot(weights, example);
      for (const { label, pull } of example.stakes) scores[label]! += pull * likeness;
    }
    clear(weights, vector);
    vector.indexes.forEach((index, at) => {
      const { amounts } = terms[index]!;
      const frequency = sum([...amounts.values()]) / wholeSize;
      // How much more of the feature a class has than its size leads one to expect.
      classes.forEach(({ size }, label) => {
        const excess = ((amounts.get(label) ?? 0) + SMOOTHING) / (frequency * size + SMOOTHING);
        scores[label]! += vector.values[at]! * COUNTING_SHARE * Math.log(excess);
      });
    });
    // As in training, only so many classes compete.
    const least = scores.toSorted((one, other) => other - one)[MAX_RIVALS - 1] ?? -Infinity;
    return softmax(scores.map((score) => (score < least ? -Infinity : score)));
  };
}

/** The example's own class first, then those that use its terms most, then any. */
function rivalsOf({ label, indexes, values }: Example, users: number[][], classCount: number): number[] {
  const votes = new Map([[label, Infinity]]);
  indexes.forEach((index, at) =>
    users[index]!.forEach((user) => votes.set(user, (votes.get(user) ?? 0) + values[at]!)),
  );
  for (let other = 0; other < Math.min(classCount, MAX_RIVALS); other++) votes.set(other, votes.get(other) ?? 0);
  return largest(votes, MAX_RIVALS);
}

function largest(amounts: Map<number, number>, count: number): number[] {
  return [...amounts.keys()].sort((one, other) => amounts.get(other)! - amounts.get(one)!).slice(0, count);
}

function softmax(scores: number[]): number[] {
  const odds = scores.map(Math.exp);
  const total = sum(odds);
  return odds.map((odd) => odd / total);
}

function addTo(weights: Float64Array, { indexes, values }: Vector, factor: number): void {
  for (let at = 0; at < indexes.length; at++) weights[indexes[at]!]! += factor * values[at]!;
}

function clear(weights: Float64Array, { indexes }: Vector): void {
  for (let at = 0; at < indexes.length; at++) weights[indexes[at]!] = 0;
}

function dot(weights: Float64Array, { indexes, values }: Vector): number {
  let total = 0;
  for (let at = 0; at < indexes.length; at++) total += weights[indexes[at]!]! * values[at]!;
  return total;
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
