// What wording and rehearsing proposals may cost in a day.
import { MeshflowError } from '../../common/errors.js';
import { todaysLedger } from '../../runs/ledger.js';
import type { Allowance } from '../../runs/run-record.js';
import type { ProposalParts } from './parts.js';

/** One proposal's rehearsal takes no more of a day's budget, so that it leaves room for others. */
const SHARE = 0.25;

export function todaysBudget({ dailyBudgetUsd }: ProposalParts): Allowance {
  return { ledger: todaysLedger('learning'), limit: { costUsd: dailyBudgetUsd } };
}

export function shareOfBudget({ dailyBudgetUsd }: ProposalParts): number {
  return dailyBudgetUsd * SHARE;
}

/** Work that ran out of money halfway would claim less than is true. So none begins without a whole share. */
export async function requireBudget(parts: ProposalParts): Promise<void> {
  if (!parts.providers.serving) return;
  const left = parts.dailyBudgetUsd - (await parts.ledger.spentUsd(todaysBudget(parts).ledger));
  if (left >= shareOfBudget(parts)) return;
  throw new MeshflowError(
    'unavailable',
    `Today's $${parts.dailyBudgetUsd} for proposals are nearly spent. The work goes on at midnight UTC, or once MESHFLOW_LEARNING_BUDGET_USD is raised.`,
  );
}
