import { z } from 'zod';
import { text, type StepKind } from './kind.js';

const schema = z.strictObject({ to: text, text }).describe('Tells a user or a group');

export const notify: StepKind<typeof schema> = {
  schema,
  form: 'notify: {to, text}',
  perform({ to, text }, { request, key }) {
    const input = { to: request.renderIfGiven(to), text: request.renderIfGiven(text), case: request.casePath() };
    return request.effects.act(key, { tool: 'Notify', input });
  },
};
