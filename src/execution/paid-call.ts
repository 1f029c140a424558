import { hasCode, MeshflowError } from '../common/errors.js';
import {
  addUsage,
  NO_USAGE,
  type AskOptions,
  type Model,
  type PurposeRequest,
  type TurnRequest,
  type Usage,
} from '../providers/model.js';
import type { RunRecord } from '../runs/record.js';
import { stepId, type NewStep, type StoredStep } from '../runs/step-log.js';
import { fingerprintOf, NotOnRecord, recordedAnswer } from './recording.js';
import type { Services } from './services.js';
import type { Answered } from './step-data.js';

/** Each break of a call may be billed, so the pause after it doubles: 13 tries in the first hour, then 4 an hour. */
const PAUSE_AFTER_BREAK_MS = { first: 1_000, most: 15 * 60_000 };

export interface Question<Answer, Data> {
  key: string;
  turn: number;
  request: TurnRequest | PurposeRequest;
  /** A lower ceiling than the engine's own, so that less of the budget is held. */
  outputTokens?: number;
  signal?: AbortSignal;
  ask(model: Model, options: AskOptions): Promise<Answered<Answer>['answer']>;
  toStep(answered: Answered<Answer>): Omit<NewStep<Data>, 'key' | 'turn' | 'usage'>;
}

export function modelOf(services: Services, run: RunRecord): Model {
  return run.kind === 'afterImport' ? services.stepsEngine : services.model;
}

/** Asks the model within the run's budgets and stores the answer, so that it is never paid for again. */
export async function askAndStore<Answer extends { usage: Usage }, Data>(
  services: Services,
  run: RunRecord,
  question: Question<Answer, Data>,
): Promise<StoredStep<Data>> {
  const { steps, ledger, throttle, dailyBudgets } = services;
  const { key, turn, request, signal } = question;
  const store = (answered: Answered<Answer>): Promise<StoredStep<Data>> =>
    steps.add(run, { ...question.toStep(answered), key, turn, usage: answered.answer.usage });

  const model = modelOf(services, run);
  const quote = model.quote(request);
  const isFree = quote.inputTokens === 0;
  if (isFree) return store({ answer: await question.ask(model, { maxOutputTokens: 0, signal }) });

  const fingerprint = fingerprintOf(request);
  const recorded = await recordedAnswer<Answer>(services, run, key, fingerprint);
  // Signed thinking belongs to the conversation it was written in.
  const reused = { native: undefined, usage: NO_USAGE };
  if (recorded) return store({ answer: { ...recorded, ...reused }, fingerprint });
  if (services.replaysOnly) throw new NotOnRecord();

  await throttle.pass();
  const hold = stepId(run, key);
  const outputTokens = Math.min(quote.outputTokens, question.outputTokens ?? Infinity);
  const purses = await dailyBudgets.pursesOf(run);
  const countBreak = (billed: Usage): Promise<number> => steps.addBroken(run, question, billed);
  const call = { key: hold, quote: { ...quote, outputTokens }, onForfeit: countBreak };
  const maxOutputTokens = await ledger.reserve(purses, call);

  let broken: Usage | undefined;
  const onBroken = (billed: Usage): void => void (broken = addUsage(broken ?? NO_USAGE, billed));
  const answer = await question.ask(model, { maxOutputTokens, signal, onBroken }).catch(async (error: unknown) => {
    if (hasCode(error, 'rate_limited')) await throttle.pause(error.retryAfterMs);
    // Of a call that we broke off before it was answered nothing is known, so its whole hold stays.
    if (broken || !signal?.aborted) await ledger.settle(purses, hold, broken);
    throw broken ? backedOff(error, await countBreak(broken)) : error;
  });
  const step = await store({ answer, fingerprint });
  if (broken) await countBreak(broken);
  await ledger.settle(purses, hold, addUsage(answer.usage, broken ?? NO_USAGE));
  return step;
}

function backedOff(error: unknown, breaks: number): unknown {
  if (!hasCode(error, 'unavailable', 'rate_limited')) return error;
  const pause = Math.min(PAUSE_AFTER_BREAK_MS.first * 2 ** (breaks - 1), PAUSE_AFTER_BREAK_MS.most);
  const retryAfterMs = Math.max(pause, error.retryAfterMs ?? 0);
  return new MeshflowError(error.code, error.message, { cause: error, details: error.details, retryAfterMs });
}

/** For an answer that an earlier attempt stored, and may have died before settling. */
export async function settled<Data>(
  { ledger, dailyBudgets }: Services,
  run: RunRecord,
  step: StoredStep<Data>,
): Promise<StoredStep<Data>> {
  await ledger.settle(await dailyBudgets.pursesOf(run), stepId(run, step.key), step.usage);
  return step;
}
