import { cleanPath } from '../../mesh/paths.js';
import { text, type StepKind } from './kind.js';

export const load: StepKind<typeof text> = {
  schema: text.describe('Runs the steps of the node at this path'),
  form: 'load: path',
  goesBeforeProse: true,
  usesAnyFact: true,
  perform: (path, at) => at.request.load(cleanPath(at.request.render(path)), at),
  faults: async (path, references) => [(await references.cycle(path)) ?? (await references.page('load', path))],
  sets: (path, scope) => scope.load(path),
};
