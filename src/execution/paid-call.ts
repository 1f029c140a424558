import { hasCode } from '../common/errors.js';
import {
  NO_USAGE,
  type AskOptions,
  type Model,
  type PurposeRequest,
  type TurnRequest,
  type Usage,
} from '../models/model.js';
import type { RunRecord } from '../runs/record.js';
import { stepId, type NewStep, type StoredStep } from '../runs/step-log.js';
import { fingerprintOf, NotOnRecord, recordedAnswer } from './recording.js';
import type { Services } from './services.js';
import type { Answered } from './step-data.js';

export interface Question<Answer, Data> {
  key: string;
  request: TurnRequest | PurposeRequest;
  /** A lower ceiling than the engine's own, so that less of the budget is held. */
  outputTokens?: number;
  signal?: AbortSignal;
  ask(model: Model, options: AskOptions): Promise<Answered<Answer>['answer']>;
  toStep(answered: Answered<Answer>): Omit<NewStep<Data>, 'key' | 'usage'>;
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
  const { steps, ledger, throttle } = services;
  const { key, request, signal } = question;
  const store = (answered: Answered<Answer>): Promise<StoredStep<Data>> =>
    steps.add(run, { ...question.toStep(answered), key, usage: answered.answer.usage });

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
  const maxOutputTokens = await ledger.reserve(run.budgets, hold, { ...quote, outputTokens });
  const answer = await question.ask(model, { maxOutputTokens, signal }).catch(async (error: unknown) => {
    if (hasCode(error, 'rate_limited')) await throttle.pause(error.retryAfterMs);
    // A call that we broke off may still be billed, so its hold stays.
    if (!signal?.aborted) await ledger.settle(run.budgets, hold);
    throw error;
  });
  const step = await store({ answer, fingerprint });
  await ledger.settle(run.budgets, hold, answer.usage);
  return step;
}

/** For an answer that an earlier attempt stored, and may have died before settling. */
export async function settled<Data>(
  { ledger }: Services,
  run: RunRecord,
  step: StoredStep<Data>,
): Promise<StoredStep<Data>> {
  await ledger.settle(run.budgets, stepId(run, step.key), step.usage);
  return step;
}
