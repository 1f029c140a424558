import type { AnyBulkWriteOperation, Collection, Db, Document, MongoBulkWriteError } from 'mongodb';
import { MeshflowError } from '../common/errors.js';
import { isDuplicateKey } from '../common/mongodb/duplicate-key.js';
import { tokensOf, type Quote, type Usage } from '../providers/model.js';
import type { Allowance } from './run-record.js';

/** A budget to count against. A run's own is never passed, and fails the run. A day's makes it wait. */
export interface Purse extends Allowance {
  /** The mailbox, if this is its budget for a day. */
  dayOf?: string;
}

export interface Call {
  key: string;
  quote: Quote;
  /** Told what an earlier attempt held when it died. That may have been billed, so it counts as spent. */
  onForfeit(held: Usage): Promise<unknown>;
}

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
  /** It expires by this. */
  usedAt?: Date;
  dayOf?: string;
}

/** With less room than this, an answer would only be cut off. */
const MIN_OUTPUT_TOKENS = 256;
/** No model call lasts this long, so an older hold will not be given back. */
const HOLD_LIFE_MS = 30 * 60_000;
const BUSY_RETRY_MS = 500;
/** All the runs of a mailbox share its day, and would queue behind each other if each held its worst case there. */
const LIKELY_OUTPUT_TOKENS = 1_000;

/** The start of the name of a ledger that ends at midnight UTC. */
export const todaysLedger = (kind: 'day' | 'learning'): string => `${kind}/${new Date().toISOString().slice(0, 10)}`;

/** Counts spending against budgets. A model call's cost is held before it is made, and corrected afterwards. */
export class Ledger {
  private constructor(private readonly ledgers: Collection<LedgerDocument>) {}

  static async open(db: Db): Promise<Ledger> {
    const ledgers = db.collection<LedgerDocument>('ledgers');
    await ledgers.createIndex({ usedAt: 1 });
    return new Ledger(ledgers);
  }

  /** Holds the quote in every budget, with a shorter answer if need be. Returns the output tokens allowed. */
  async reserve(purses: Purse[], call: Call): Promise<number> {
    const { key, quote } = call;
    let outputTokens = quote.outputTokens;
    // Usually there is room to spare.
    if (await this.holdAll(purses, call, outputTokens)) return outputTokens;

    const ledgers = await Promise.all(purses.map(async (purse) => ({ purse, ...(await this.release(purse, key)) })));
    const forfeited = ledgers.findLast(({ released }) => released)?.released;
    if (forfeited) await call.onForfeit(usageOf(forfeited, quote));
    for (const { purse, ledger } of ledgers) {
      const underWay = ledger.holds.filter((hold) => hold.at.getTime() > Date.now() - HOLD_LIFE_MS);
      if (purse.dayOf) {
        const spent = underWay.reduce((rest, hold) => rest - hold.costUsd, ledger.costUsd);
        if (spent + holdFor(purse, call, outputTokens).costUsd > (purse.limit.costUsd ?? Infinity)) throw usedUp(purse);
        continue;
      }
      const room = outputRoom(purse, ledger, quote);
      if (room >= quote.outputTokens) continue;
      if (underWay.length > 0) throw busy();
      if (room < Math.min(MIN_OUTPUT_TOKENS, quote.outputTokens)) throw exhausted(purse);
      outputTokens = Math.min(outputTokens, room);
    }
    if (await this.holdAll(purses, call, outputTokens)) return outputTokens;
    throw busy();
  }

  /** With what is held. */
  async spentUsd(ledger: string): Promise<number> {
    return (await this.ledgers.findOne({ _id: ledger }))?.costUsd ?? 0;
  }

  /** By the mailbox's path, and as `learning`. */
  async spentToday(): Promise<Record<string, number>> {
    const names = [new RegExp(`^${todaysLedger('day')}/`), todaysLedger('learning')];
    const ledgers = await this.ledgers.find({ _id: { $in: names } }).toArray();
    return Object.fromEntries(ledgers.map(({ _id, dayOf, costUsd }) => [dayOf ?? _id.split('/')[0]!, costUsd]));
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

  /** Takes an earlier attempt's hold off the list, and leaves its amount as spent. */
  private async release({ ledger: _id }: Purse, key: string): Promise<{ ledger: LedgerDocument; released?: Hold }> {
    const before = await this.ledgers.findOneAndUpdate({ _id }, { $pull: { holds: { key } } });
    const holds = before?.holds ?? [];
    return {
      ledger: { _id, tokens: 0, costUsd: 0, ...before, holds: holds.filter((hold) => hold.key !== key) },
      released: holds.find((hold) => hold.key === key),
    };
  }

  /** In every budget or in none, and in one command. */
  private async holdAll(purses: Purse[], call: Call, outputTokens: number): Promise<boolean> {
    const writes = purses.flatMap((purse) => holding(purse, holdFor(purse, call, outputTokens)) ?? []);
    if (writes.length < purses.length) return false;
    try {
      if (writes.length > 0) await this.ledgers.bulkWrite(writes, { ordered: true });
      return true;
    } catch (error) {
      if (!isDuplicateKey(error)) throw error;
      const { matchedCount, upsertedCount } = (error as MongoBulkWriteError).result;
      const held = purses.slice(0, matchedCount + upsertedCount);
      if (held.length > 0) await this.settle(held, call.key);
      return false;
    }
  }
}

/** A ledger without room does not match, and the attempt to create it then meets its id. */
function holding({ ledger, limit, dayOf }: Purse, hold: Hold): AnyBulkWriteOperation<LedgerDocument> | undefined {
  const tokens = (limit.tokens ?? Infinity) - hold.tokens;
  const costUsd = (limit.costUsd ?? Infinity) - hold.costUsd;
  if (tokens < 0 || costUsd < 0) return undefined;
  return {
    updateOne: {
      filter: { _id: ledger, 'holds.key': { $ne: hold.key }, tokens: { $lte: tokens }, costUsd: { $lte: costUsd } },
      update: {
        $setOnInsert: { usedAt: hold.at, ...(dayOf && { dayOf }) },
        $push: { holds: hold },
        $inc: { tokens: hold.tokens, costUsd: hold.costUsd },
      },
      upsert: true,
    },
  };
}

function holdFor({ dayOf }: Purse, { key, quote }: Call, mostOutputTokens: number): Hold {
  const outputTokens = dayOf ? Math.min(mostOutputTokens, LIKELY_OUTPUT_TOKENS) : mostOutputTokens;
  return {
    key,
    at: new Date(),
    tokens: quote.inputTokens + outputTokens,
    costUsd: quote.inputCostUsd + outputTokens * quote.costPerOutputTokenUsd,
  };
}

function usageOf({ tokens, costUsd }: Amount, quote: Quote): Usage {
  const inputTokens = Math.min(tokens, quote.inputTokens);
  return { inputTokens, outputTokens: tokens - inputTokens, cacheReadTokens: 0, costUsd };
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

function usedUp({ dayOf, limit }: Purse): MeshflowError {
  return new MeshflowError(
    'unavailable',
    `The daily budget of ${dayOf} is used up: its $${limit.costUsd} do not cover the next model call. ` +
      "Its runs go on at midnight UTC, or once the mailbox's `dailyBudgetUsd` is raised.",
    { outage: 'daily_budget' },
  );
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
