import { z } from 'zod';
import { messageOf } from '../../common/errors.js';
import { durationOf } from '../../common/working-time.js';
import { renderQuery } from '../../mesh/query-template.js';
import { isTemplate } from '../template.js';
import { text, type StepKind } from './kind.js';

const schema = z
  .strictObject({
    from: text.optional(),
    within: text,
    then: text.optional(),
    otherwise: text.optional(),
    until: text.optional(),
    case: text.optional(),
  })
  .describe("Has the case wait for a role's next mail, a webhook or a time");

export const expect: StepKind<typeof schema> = {
  schema,
  form: 'expect: {within, from, then, otherwise, until, case}, where only within is required',
  perform({ from, within, then, otherwise, until, case: ownCase }, { request, key }) {
    const input = {
      from: request.renderIfGiven(from),
      within: request.renderIfGiven(within),
      then: request.renderIfGiven(then),
      otherwise: request.renderIfGiven(otherwise),
      until: until && renderQuery(until, request.facts.values),
      case: request.casePath(ownCase),
    };
    return request.effects.act(key, { tool: 'Expect', input });
  },
  queries: ({ until }): Record<string, string> => (until === undefined ? {} : { until }),
  faults: async ({ from, within, then, otherwise }, references) => [
    await references.page('expect', then),
    await references.page('expect', otherwise),
    await (from?.includes('/') ? references.webhook('expect', from) : references.role('expect', from)),
    durationFault(within),
  ],
};

function durationFault(within: string): string | undefined {
  try {
    if (!isTemplate(within)) durationOf(within);
    return undefined;
  } catch (error) {
    return `expect: ${messageOf(error)}`;
  }
}
