import { z } from 'zod';
import type { Judge } from '../../reading/index.js';
import type { Finding } from '../effects.js';
import { judgesOf } from '../readings.js';
import { isTemplate, renderText } from '../template.js';
import { text, type StepKind } from './kind.js';

const question = z.strictObject({
  ask: text,
  examples: z.array(text).optional(),
  choices: z.array(text).min(2).optional(),
});
const schema = z
  .record(z.string(), z.union([text, question]))
  .describe('Sets each fact to the answer to its question: true or false, or one of its `choices`');

export const judge: StepKind<typeof schema> = {
  schema,
  form: 'judge: {name: question}, or judge: {name: {ask, examples, choices}}',
  goesBeforeProse: true,
  async perform(given, { request, key, frame }) {
    const { facts } = request;
    const judges = Object.entries(judgesOf(given)).map(([name, one]): [string, Judge] => [
      name,
      { ...one, ask: isTemplate(one.ask) ? renderText(one.ask, request.shown()) : one.ask },
    ]);
    const answerTo = await request.readings.judgements(key, frame, Object.fromEntries(judges));
    const findings = judges.map(([name, { ask, choices }]): Finding => {
      const { value, words } = facts.isPinned(name) ? {} : answerTo(name);
      facts.set(name, value, { kind: 'judged', words });
      const origin = facts.originsOf(name)[name] ?? { kind: 'judged' };
      return { kind: 'judgement', name, ask, choices, value: facts.values[name] as boolean | string, origin };
    });
    await request.effects.note(`${key}/found`, findings);
  },
  sets: (given, scope, isSure) => Object.keys(given).forEach((name) => scope.set(name, isSure)),
};
