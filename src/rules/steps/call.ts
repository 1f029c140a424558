import { z } from 'zod';
import { isObject } from '../../common/json.js';
import { renderObject } from '../template.js';
import { text, values, type StepKind } from './kind.js';

const schema = z
  .strictObject({ tool: text, arguments: values.optional(), as: text.optional() })
  .describe('Calls a tool; `as` names the fact that holds its answer');

export const call: StepKind<typeof schema> = {
  schema,
  form: 'call: {tool, arguments, as}, where only tool is required',
  async perform({ tool, arguments: given = {}, as }, at) {
    const { request, key, frame } = at;
    const input = renderObject(given, request.facts.values);
    if (isObject(given.fields) && isObject(input.fields)) await request.checkParties(given.fields, input.fields);
    if (isObject(given.node) && isObject(input.node)) await request.checkParties(given.node, input.node);
    const needsAnswer = as !== undefined && request.mayUseLater(at, as);
    const { answer, reply, handOver } = await request.effects.call(key, {
      tool: request.render(tool),
      input,
      needsAnswer,
    });
    if (reply) request.outcome.replies.push({ key, text: reply });
    if (as) request.facts.set(as, answer, { kind: 'rule', page: frame.page.path });
    return handOver === undefined ? undefined : request.handOver({ key, reason: handOver });
  },
  faults: async ({ tool }, references) => [await references.tool(tool)],
  sets: ({ as }, scope, isSure) => scope.set(as, isSure),
};
