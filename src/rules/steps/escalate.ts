import { z } from 'zod';
import { text, wording, type StepKind } from './kind.js';

const schema = z
  .union([text, z.strictObject({ reason: text, reply: wording.optional(), urgent: z.boolean().optional() })])
  .describe('Hands over to a person, and ends the request');

export const escalate: StepKind<typeof schema> = {
  schema,
  form: 'escalate: reason, or escalate: {reason, reply, urgent}',
  goesBeforeProse: true,
  async perform(given, { request, key, place }) {
    const { reason, reply, urgent } = typeof given === 'string' ? { reason: given } : given;
    const reasons = [request.render(reason) || place];
    if (reply !== undefined) {
      // An acknowledgement is an effect, so the prose may hold it back.
      const veto = await request.readings.vetoed(key);
      if (veto) reasons.push(veto);
      else request.say(reply, key);
    }
    return request.handOver({ key, reason: reasons.join('\n'), urgent });
  },
};
