import { z } from 'zod';
import { text, type StepKind } from './kind.js';

const schema = z.union([text, z.strictObject({ to: text })]).describe('Gives the run to a user or a group');

export const assign: StepKind<typeof schema> = {
  schema,
  form: 'assign: user, or assign: path of a group',
  perform(given, { request, key }) {
    const to = request.renderIfGiven(typeof given === 'string' ? given : given.to);
    return request.effects.act(key, { tool: 'Assign', input: { to } });
  },
};
