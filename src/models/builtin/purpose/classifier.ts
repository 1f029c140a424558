import type { Features } from './features.js';

const EPOCHS = 30;
const LEARNING_RATE = 2;
const DECAY = 0.98;

/** The probability of each class, in the order that they were given. */
export type Classifier = (features: Features) => number[];

/** Logistic regression on TF-IDF. Every class weighs the same, however many examples it has. */
export function train(classes: Features[][]): Classifier {
  const documents = classes.flat();
  const counts = new Map<string, number>();
  for (const feature of documents.flatMap((document) => [...document.keys()])) {
    counts.set(feature, (counts.get(feature) ?? 0) + 1);
  }
  const weights = new Map([...counts.keys()].map((feature) => [feature, classes.map(() => 0)]));

  function vectorOf(features: Features): { value: number; row: number[] }[] {
    const entries = [...features].flatMap(([feature, value]) => {
      const row = weights.get(feature);
      return row ? [{ row, value: value * Math.log(1 + documents.length / (counts.get(feature) ?? 1)) }] : [];
    });
    const length = Math.hypot(...entries.map(({ value }) => value));
    return entries.map(({ row, value }) => ({ row, value: value / length }));
  }

  function predict(vector: ReturnType<typeof vectorOf>): number[] {
    const odds = classes.map((_, index) =>
      Math.exp(vector.reduce((sum, { row, value }) => sum + value * (row[index] ?? 0), 0)),
    );
    const total = odds.reduce((sum, odd) => sum + odd);
    return odds.map((odd) => odd / total);
  }

  const samples = classes.flatMap((examples, label) =>
    examples.map((example) => ({
      label,
      vector: vectorOf(example),
      rate: LEARNING_RATE * Math.min(2, documents.length / classes.length / examples.length),
    })),
  );
  // Whole-batch steps, so that the order of the examples does not matter.
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    const predictions = samples.map(({ vector }) => predict(vector));
    for (const row of weights.values()) row.forEach((weight, index) => (row[index] = weight * DECAY));
    samples.forEach(({ label, vector, rate }, sample) => {
      predictions[sample]?.forEach((probability, index) => {
        const step = (rate / 2) * (Number(index === label) - probability);
        for (const { row, value } of vector) row[index] = (row[index] ?? 0) + step * value;
      });
    });
  }
  return (features) => predict(vectorOf(features));
}
