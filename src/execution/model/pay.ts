import { hasCode, MeshflowError } from '../../common/errors.js';
import { inSpan } from '../../common/tracing.js';
import { addUsage, NO_USAGE } from '../../providers/model.js';
import type { AskOptions, Model, Turn, TurnRequest, Unusable, Usage } from '../../providers/model.js';
import { BROKEN, entryId } from '../../runs/entry-log.js';
import { liveText } from '../agent/live-text.js';
import type { Course } from '../course.js';

/** Each break of a call may be billed, so the pause after it doubles: 13 tries in the first hour, then 4 an hour. */
const PAUSE_AFTER_BREAK_MS = { first: 1_000, most: 15 * 60_000 };

interface Asked {
  key: string;
  model: Model;
  request: TurnRequest;
  outputTokens?: number;
  isLive?: boolean;
  patienceMs?: number;
}

/** Holds what the call may cost in the run's budgets, and makes it. */
export async function pay(course: Course, asked: Asked): Promise<Turn | Unusable> {
  const { services, run, journal, signal } = course;
  const { ledger, throttle, dailyBudgets, runs } = services;
  const { key, model, request, patienceMs } = asked;
  await throttle.pass(model.name);

  const [hold, quote] = [entryId(run, key), model.quote(request)];
  const outputTokens = Math.min(quote.outputTokens, asked.outputTokens ?? Infinity);
  const purses = await dailyBudgets.pursesOf(run);
  const onForfeit = (billed: Usage): Promise<number> => countBreak(course, key, billed);
  const reserve = (): Promise<number> =>
    ledger.reserve(purses, { key: hold, quote: { ...quote, outputTokens }, onForfeit });
  const maxOutputTokens = await reserve();

  let broken: Usage | undefined;
  const onBroken = (billed: Usage): void => void (broken = addUsage(broken ?? NO_USAGE, billed));
  const live = asked.isLive ? liveText(runs, run._id, journal.size) : undefined;
  const options: AskOptions = { maxOutputTokens, signal, patienceMs, onBroken, onText: (delta) => live?.add(delta) };
  const answer = await respond(model, request, options)
    .finally(() => live?.stop())
    .catch(async (error: unknown) => {
      if (hasCode(error, 'rate_limited')) await throttle.pause(model.name, error.retryAfterMs);
      // Of a call that we broke off before it was answered nothing is known, so its whole hold stays.
      if (broken || !signal.aborted) await ledger.settle(purses, hold, broken);
      throw broken ? backedOff(error, await onForfeit(broken)) : error;
    });
  // The provider has asked again by itself, and both calls count.
  return broken ? { ...answer, usage: addUsage(answer.usage, broken) } : answer;
}

function respond(model: Model, request: TurnRequest, options: AskOptions): Promise<Turn | Unusable> {
  const attributes = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': model.name };
  return inSpan(`chat ${model.name}`, { attributes }, async (span) => {
    const answer = await model.respond(request, options);
    const { inputTokens, cacheReadTokens, outputTokens, costUsd } = answer.usage;
    span.setAttributes({
      'gen_ai.usage.input_tokens': inputTokens + cacheReadTokens,
      'gen_ai.usage.output_tokens': outputTokens,
      'meshflow.cost_usd': costUsd,
    });
    return answer;
  });
}

/** Gives how often the call has broken off. */
async function countBreak({ journal }: Course, key: string, usage: Usage): Promise<number> {
  const text = 'It may have been billed, so it counts against the budget.';
  const shown = { kind: 'model', label: 'A model call broke off', text, isError: true } as const;
  const count = journal.count(key + BROKEN) + 1;
  journal.add({ key: key + BROKEN + count, shown, data: null, usage });
  await journal.save();
  return count;
}

function backedOff(error: unknown, breaks: number): unknown {
  if (!hasCode(error, 'unavailable', 'rate_limited')) return error;
  const pause = Math.min(PAUSE_AFTER_BREAK_MS.first * 2 ** (breaks - 1), PAUSE_AFTER_BREAK_MS.most);
  const retryAfterMs = Math.max(pause, error.retryAfterMs ?? 0);
  return new MeshflowError(error.code, error.message, { cause: error, details: error.details, retryAfterMs });
}
