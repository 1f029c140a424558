import type { Features } from './features.js';

const EPOCHS = 30;
const LEARNING_RATE = 1.5;
const DECAY = 0.01;
/** The part that plain counting has in a weight, and the count below which it says little. */
const COUNTING_SHARE = 0.8;
const SMOOTHING = 0.8;

/** The probability of each class, in the order that they were given. */
export type Classifier = (features: Features) => number[];

/** What is known of one feature. The lists have an entry for each class. */
interface Term {
  examples: number;
  amounts: number[];
  weights: Float64Array;
}

type Vector = { value: number; weights: Float64Array }[];

/**
 * Logistic regression on TF-IDF, plus naive Bayes. Regression alone neglects a telling word if the examples that
 * hold it are told apart without it.
 */
export function train(classes: Features[][]): Classifier {
  const terms = termsOf(classes);
  const total = classes.flat().length;

  function vectorOf(features: Features): Vector {
    const entries = [...features].flatMap(([feature, value]) => {
      const term = terms.get(feature);
      return term ? [{ weights: term.weights, value: value * Math.log(1 + total / term.examples) }] : [];
    });
    const length = Math.hypot(...entries.map(({ value }) => value));
    return entries.map(({ weights, value }) => ({ weights, value: value / length }));
  }

  regress(
    classes.map((examples) => examples.map(vectorOf)),
    [...terms.values()],
  );
  addCounts([...terms.values()], classes.length);
  return (features) => predict(vectorOf(features), classes.length);
}

function termsOf(classes: Features[][]): Map<string, Term> {
  const terms = new Map<string, Term>();
  classes.forEach((examples, label) => {
    for (const [feature, value] of examples.flatMap((example) => [...example])) {
      const term = terms.get(feature) ?? {
        examples: 0,
        amounts: classes.map(() => 0),
        weights: new Float64Array(classes.length),
      };
      term.examples++;
      term.amounts[label] = (term.amounts[label] ?? 0) + value;
      terms.set(feature, term);
    }
  });
  return terms;
}

function predict(vector: Vector, classCount: number): number[] {
  const scores = new Float64Array(classCount);
  for (const { weights, value } of vector) addTo(scores, weights, value);
  const odds = Array.from(scores, Math.exp);
  const total = sum(odds);
  return odds.map((odd) => odd / total);
}

/** In whole-batch steps, so that the order of the examples does not matter. A small class learns faster. */
function regress(classes: Vector[][], terms: Term[]): void {
  const usualSize = classes.flat().length / classes.length;
  const samples = classes.flatMap((vectors, label) =>
    vectors.map((vector) => ({ label, vector, rate: LEARNING_RATE * Math.min(2, usualSize / vectors.length) })),
  );
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    const predictions = samples.map(({ vector }) => predict(vector, classes.length));
    for (const { weights } of terms) addTo(weights, weights, -DECAY);
    samples.forEach(({ label, vector, rate }, sample) => {
      const errors = Float64Array.from(
        predictions[sample] ?? [],
        (probability, index) => Number(index === label) - probability,
      );
      for (const { weights, value } of vector) addTo(weights, errors, rate * value);
    });
  }
}

/** Adds to each weight how much more of the feature its class has than the class's size leads one to expect. */
function addCounts(terms: Term[], classCount: number): void {
  const sizes = Array.from({ length: classCount }, (_, label) => sum(terms.map(({ amounts }) => amounts[label] ?? 0)));
  for (const { amounts, weights } of terms) {
    const frequency = sum(amounts) / sum(sizes);
    sizes.forEach((size, label) => {
      const excess = ((amounts[label] ?? 0) + SMOOTHING) / (frequency * size + SMOOTHING);
      weights[label] = (weights[label] ?? 0) + COUNTING_SHARE * Math.log(excess);
    });
  }
}

function addTo(target: Float64Array, source: Float64Array, factor: number): void {
  for (let index = 0; index < target.length; index++)
    target[index] = (target[index] ?? 0) + factor * (source[index] ?? 0);
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
