import type { Collection, Db, Document } from 'mongodb';
import { MeshflowError } from '../common/errors.js';
import { unlessDuplicate } from '../mesh/storage/duplicate-key.js';
import { tokensOf, type Quote, type Usage } from '../models/model.js';
import type { Allowance } from './record.js';

interface Amount {
  tokens: number;
  costUsd: number;
}

interface Hold extends Amount {
  key: string;
  at: Date;
}

/** The amounts are all that is spent or held. */
interface LedgerDocument extends Amount {
  _id: string;
  holds: Hold[];
}

/** With less room than this, an answer would only be cut off. */
const MIN_OUTPUT_TOKENS = 256;
/** No model call lasts this long, so an older hold will not be given back. */
const HOLD_LIFE_MS = 30 * 60_000;
const BUSY_RETRY_MS = 500;

/** Counts spending against budgets. The worst case is held before each model call, so no limit is ever passed. */
export class Ledger {
  private readonly ledgers: Collection<LedgerDocument>;

  constructor(db: Db) {
    this.ledgers = db.collection('ledgers');
  }

  /** Holds the quote in every budget, with a shorter answer if need be. Returns the output tokens allowed. */
  async reserve(budgets: Allowance[], key: string, quote: Quote): Promise<number> {
    let outputTokens = quote.outputTokens;
    // Usually there is room to spare.
    if (await this.holdAll(budgets, holdFor(key, quote, outputTokens))) return outputTokens;
    for (const budget of budgets) {
      const ledger = await this.forfeitEarlierAttempt(budget.ledger, key);
      const room = outputRoom(budget, ledger, quote);
      if (room >= quote.outputTokens) continue;
      if (ledger.holds.some((hold) => hold.at.getTime() > Date.now() - HOLD_LIFE_MS)) throw busy();
      if (room < Math.min(MIN_OUTPUT_TOKENS, quote.outputTokens)) throw exhausted(budget);
      outputTokens = Math.min(outputTokens, room);
    }
    if (await this.holdAll(budgets, holdFor(key, quote, outputTokens))) return outputTokens;
    throw busy();
  }

  /** Replaces a hold by what was really used. Safe to repeat. */
  async settle(budgets: Allowance[], key: string, used?: Usage): Promise<void> {
    const held = { _id: { $in: budgets.map((budget) => budget.ledger) }, 'holds.key': key };
    const holdsWhere = (test: '$eq' | '$ne'): Document => ({
      $filter: { input: '$holds', cond: { [test]: ['$$this.key', { $literal: key }] } },
    });
    const replaced = (field: keyof Amount, by: number): Document => ({
      $add: [`$${field}`, { $subtract: [by, { $sum: { $map: { input: holdsWhere('$eq'), in: `$$this.${field}` } } }] }],
    });
    const $set = {
      tokens: replaced('tokens', used ? tokensOf(used) : 0),
      costUsd: replaced('costUsd', used?.costUsd ?? 0),
      holds: holdsWhere('$ne'),
    };
    // If MongoDB loses this in a crash, the hold stays, which errs on the safe side.
    await this.ledgers.updateMany(held, [{ $set }], { writeConcern: { w: 1 } });
  }

  /** An attempt that died may have been billed, so its hold counts as spent. */
  private async forfeitEarlierAttempt(id: string, key: string): Promise<LedgerDocument> {
    const ledger = await this.ledgers.findOneAndUpdate(
      { _id: id },
      { $pull: { holds: { key } }, $setOnInsert: { tokens: 0, costUsd: 0 } },
      { upsert: true, returnDocument: 'after' },
    );
    return { _id: id, tokens: 0, costUsd: 0, holds: [], ...ledger };
  }

  /** In every budget or in none. */
  private async holdAll(budgets: Allowance[], hold: Hold): Promise<boolean> {
    for (const [index, budget] of budgets.entries()) {
      if (await this.hold(budget, hold)) continue;
      if (index > 0) await this.settle(budgets.slice(0, index), hold.key);
      return false;
    }
    return true;
  }

  private async hold({ ledger, limit }: Allowance, hold: Hold): Promise<boolean> {
    const tokens = (limit.tokens ?? Infinity) - hold.tokens;
    const costUsd = (limit.costUsd ?? Infinity) - hold.costUsd;
    if (tokens < 0 || costUsd < 0) return false;
    // A ledger without room does not match, and the attempt to create it then meets its id.
    return unlessDuplicate(
      this.ledgers.updateOne(
        { _id: ledger, 'holds.key': { $ne: hold.key }, tokens: { $lte: tokens }, costUsd: { $lte: costUsd } },
        { $push: { holds: hold }, $inc: { tokens: hold.tokens, costUsd: hold.costUsd } },
        { upsert: true },
      ),
    );
  }
}

function holdFor(key: string, quote: Quote, outputTokens: number): Hold {
  return {
    key,
    at: new Date(),
    tokens: quote.inputTokens + outputTokens,
    costUsd: quote.inputCostUsd + outputTokens * quote.costPerOutputTokenUsd,
  };
}

function outputRoom({ limit }: Allowance, spent: Amount, quote: Quote): number {
  const tokens = (limit.tokens ?? Infinity) - spent.tokens - quote.inputTokens;
  const money = (limit.costUsd ?? Infinity) - spent.costUsd - quote.inputCostUsd;
  // One token is kept back, so that rounding cannot carry the hold past the limit.
  const affordable = money < 0 ? 0 : Math.floor(money / quote.costPerOutputTokenUsd) - 1;
  return Math.min(tokens, Number.isNaN(affordable) ? Infinity : affordable);
}

function busy(): MeshflowError {
  return new MeshflowError('rate_limited', 'The rest of the budget is held by calls that are under way.', {
    retryAfterMs: BUSY_RETRY_MS,
  });
}

function exhausted({ limit }: Allowance): MeshflowError {
  const parts = [
    limit.tokens !== undefined && `${limit.tokens} tokens`,
    limit.costUsd !== undefined && `$${limit.costUsd}`,
  ];
  return new MeshflowError(
    'budget_exceeded',
    `The next model call could pass the budget of ${parts.filter(Boolean).join(' and ')}. ` +
      "Retry the run for a fresh budget, or raise the agent's `budget`.",
  );
}
