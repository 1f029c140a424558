import { z } from 'zod';
import { hasCode, MeshflowError } from '../common/errors.js';
import { parseQuery } from '../mesh/query/index.js';
import type { ApprovalRule } from './agent.js';

export const approvalRulesSchema = z
  .array(z.strictObject({ tool: z.string(), when: z.string().optional() }))
  .optional()
  .describe('Calls that wait for a person. `when` is a query that the node would match after the write');

/** Throws `invalid_input`, with the place, for a `when` that is no query. */
export function checkApprovalRules(rules: ApprovalRule[] = []): void {
  for (const [index, { when = '' }] of rules.entries()) {
    try {
      parseQuery(when);
    } catch (error) {
      if (!hasCode(error, 'invalid_query', 'too_large')) throw error;
      throw new MeshflowError('invalid_input', `content.approve[${index}].when: ${error.message}`, { cause: error });
    }
  }
}
