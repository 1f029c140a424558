import { z } from 'zod';
import type { At, Ended } from '../interpreter.js';
import { renderText } from '../template.js';
import { text, type StepKind } from './kind.js';

const longForm = z.strictObject({ task: text, agent: text.optional(), as: text.optional() });
const schema = z
  .union([text, longForm])
  .describe('Has a model do a task with tools; `as` names the fact that holds its answer');

export const agent: StepKind<typeof schema> = {
  schema,
  form: 'agent: task, or agent: {task, agent, as}',
  usesAnyFact: true,
  perform: (given, at) => askAgent(at, typeof given === 'string' ? { task: given } : given),
  faults: async (given, references) => (typeof given === 'string' ? [] : [await references.agent(given.agent)]),
  sets: (given, scope, isSure) => scope.set(typeof given === 'string' ? undefined : given.as, isSure),
};

/** With no `step`, the page's prose is the task. */
export async function askAgent(at: At, step?: z.infer<typeof longForm>): Promise<Ended> {
  const { request, key, frame } = at;
  const { replies, handOver, remark } = await request.effects.agent(step ? `${key}/` : key, {
    task: step && renderText(step.task, request.shown()),
    agent: step?.agent && request.render(step.agent),
    page: frame.page,
    facts: request.shown(),
    givesFact: step?.as !== undefined,
    runPage: (own, path, words) => request.runForAgent({ ...at, key: own }, path, words),
  });
  if (step?.as) request.facts.set(step.as, remark, { kind: 'agent' });
  request.outcome.remark = remark;
  if (!handOver) {
    request.agentsReplies = replies;
    return undefined;
  }
  request.outcome.replies.push(...replies);
  return request.handOver(handOver);
}
