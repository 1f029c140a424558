import { values, type StepKind } from './kind.js';

export const set: StepKind<typeof values> = {
  schema: values.describe('Sets facts'),
  form: 'set: {name: value}',
  goesBeforeProse: true,
  perform(given, { request, frame }) {
    for (const [name, value] of Object.entries(given)) request.facts.derive(name, value, frame.page.path);
  },
  sets: (given, scope, isSure) => Object.keys(given).forEach((name) => scope.set(name, isSure)),
};
