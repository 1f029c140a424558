import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { cleanPath } from '../../mesh/paths.js';
import { text, type StepKind } from './kind.js';

const schema = z
  .strictObject({ from: text, as: text.optional() })
  .describe('Answers from the documents at this path, and ends the request; `as` names a fact for the text instead');

export const answer: StepKind<typeof schema> = {
  schema,
  form: 'answer: {from: path}, or answer: {from: path, as: name}',
  usesAnyFact: true,
  async perform({ from: template, as }, { request, key, frame }) {
    const from = cleanPath(request.render(template.replace(/\/$/, '')));
    if (from.split('/').includes('')) {
      throw new MeshflowError('invalid_input', `a part of the path ${template} is empty. Guard the step with a when.`);
    }
    const { email, language, purpose, missing, missingTitles, ...facts } = request.shown();
    const ownFacts = Object.fromEntries(Object.entries(facts).filter(([name]) => !request.facts.isFromOutside(name)));
    const { path, prose: text } = frame.page;
    const prose = text.trim() ? [{ path, text }] : [];
    const answered = await request.effects.answer(key, { from, facts, ownFacts, prose });
    if ('reason' in answered) return request.handOver({ key, reason: answered.reason });
    if (as) return void request.facts.set(as, answered.text, { kind: 'agent' });
    request.outcome.replies.push({ key, text: answered.text });
    return 'ended';
  },
  faults: async ({ from }, references) => [await references.documents(from)],
  sets: ({ as }, scope, isSure) => scope.set(as, isSure),
};
