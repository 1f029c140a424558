import { hasCode, MeshflowError } from '../../common/errors.js';
import {
  addUsage,
  NO_USAGE,
  type Model,
  type Turn,
  type TurnRequest,
  type Unusable,
  type Usage,
} from '../../providers/model.js';
import { BROKEN, stepId, type StoredStep } from '../../runs/step-log.js';
import { liveText } from '../agent/live-text.js';
import type { Course, Performed } from '../course.js';

/** Each break of a call may be billed, so the pause after it doubles: 13 tries in the first hour, then 4 an hour. */
const PAUSE_AFTER_BREAK_MS = { first: 1_000, most: 15 * 60_000 };

export interface ModelStep<Data> {
  key: string;
  label: string;
  model: Model;
  /** By which a rehearsal, or the run after a correction, knows that it would ask the same. */
  fingerprint(): string;
  request(): Promise<TurnRequest> | TurnRequest;
  /** A lower ceiling than the engine's own, so that less of the budget is held. */
  outputTokens?: number;
  /** Shows the answer while it is written. */
  isLive?: boolean;
  toStep(answer: Turn | Unusable, request: TurnRequest): Promise<Performed<Data>> | Performed<Data>;
  /** Makes a recorded step this run's own. */
  reuse?(recorded: StoredStep<Data>): Promise<Performed<Data>> | Performed<Data>;
  /** Reusing it opens files. */
  isSlowToReuse?: boolean;
}

/** Asks a model within the run's budgets and stores the answer, so that it is never paid for again. */
export async function askModel<Data extends object>(course: Course, asked: ModelStep<Data>): Promise<StoredStep<Data>> {
  const { key, label } = asked;
  const { services, journal, world } = course;
  const recorded =
    journal.has(key) || world.recording.isEmpty ? undefined : world.recording.answerTo<Data>(asked.fingerprint());
  let isPaidNow = false;

  const step = await course.step<Data>(
    key,
    { label, pace: recorded && !asked.isSlowToReuse ? 'quick' : 'slow' },
    async () => {
      if (recorded) {
        const { shown, data, filesRead } = recorded;
        return { shown, data, filesRead, ...(await asked.reuse?.(recorded)) };
      }
      const request = await asked.request();
      const answer = await pay(course, asked, request);
      const made = await asked.toStep(answer, request);
      isPaidNow = true;
      return { ...made, data: { ...made.data, fingerprint: asked.fingerprint() }, usage: answer.usage };
    },
  );

  // An attempt that stored the answer may have died before it settled, and then has stored nothing after it.
  if (isPaidNow || (step.usage && step.seq === journal.size - 1)) {
    const purses = await services.dailyBudgets.pursesOf(course.run);
    await services.ledger.settle(purses, stepId(course.run, key), step.usage);
  }
  return step;
}

async function pay<Data>(course: Course, asked: ModelStep<Data>, request: TurnRequest): Promise<Turn | Unusable> {
  const { services, run, journal, signal } = course;
  const { ledger, throttle, dailyBudgets, runs } = services;
  const { key, model } = asked;
  await throttle.pass();

  const [hold, quote] = [stepId(run, key), model.quote(request)];
  const outputTokens = Math.min(quote.outputTokens, asked.outputTokens ?? Infinity);
  const purses = await dailyBudgets.pursesOf(run);
  const onForfeit = (billed: Usage): Promise<number> => countBreak(course, key, billed);
  const reserve = (): Promise<number> =>
    ledger.reserve(purses, { key: hold, quote: { ...quote, outputTokens }, onForfeit });
  const maxOutputTokens = await reserve();

  let broken: Usage | undefined;
  const onBroken = (billed: Usage): void => void (broken = addUsage(broken ?? NO_USAGE, billed));
  const live = asked.isLive ? liveText(runs, run._id, journal.size) : undefined;
  const answer = await model
    .respond(request, { maxOutputTokens, signal, onBroken, onText: (delta) => live?.add(delta) })
    .finally(() => live?.stop())
    .catch(async (error: unknown) => {
      if (hasCode(error, 'rate_limited')) await throttle.pause(error.retryAfterMs);
      // Of a call that we broke off before it was answered nothing is known, so its whole hold stays.
      if (broken || !signal.aborted) await ledger.settle(purses, hold, broken);
      throw broken ? backedOff(error, await onForfeit(broken)) : error;
    });
  // The provider has asked again by itself, and both calls count.
  return broken ? { ...answer, usage: addUsage(answer.usage, broken) } : answer;
}

/** Gives how often the step has broken off. */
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
