// Has a model word a proposal, within the day's budget.
import { randomUUID } from 'node:crypto';
import type { z } from 'zod';
import { isRefusal } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import type { Models, TurnRequest, Usage } from '../../providers/model.js';
import { answerIn } from '../../reading/model/answer-form.js';
import type { RunRecord } from '../../runs/run-record.js';
import { requireBudget, todaysBudget } from './budget.js';
import { checkIdea, type Idea } from './idea.js';
import type { ProposalParts } from './parts.js';

const OUTPUT_TOKENS = 8_000;

export interface Asking<Answer> {
  system: string;
  shown: JsonObject;
  format: JsonObject;
  form: z.ZodType<Answer>;
  /** The runs whose mail is shown. */
  seen: RunRecord[];
  /** Undefined if the model has found no rule. */
  ideaOf(answer: Answer): Omit<Idea, 'wordedBy'> | undefined;
}

/** An answer that cannot be used goes back once, with the reason. */
export async function askForIdea<Answer>(
  parts: ProposalParts,
  models: Models,
  asking: Asking<Answer>,
  turnedDown?: { answer: string; because: string },
): Promise<Idea | undefined> {
  const { system, shown, format, form, seen } = asking;
  const messages = [{ role: 'user' as const, text: JSON.stringify({ ...shown, turnedDown }) }];
  const { text, engine } = await pay(parts, models, { tier: 'standard', tools: [], system, messages, format });
  const answer = answerIn(text, form);
  let because = 'It is not in the form that was asked for.';
  try {
    const found = answer && asking.ideaOf(answer);
    const idea = found && { ...found, wordedBy: engine };
    if (idea) await checkIdea(parts, idea, seen);
    if (answer) return idea;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    because = error.message;
  }
  return turnedDown ? undefined : askForIdea(parts, models, asking, { answer: text, because });
}

/** Nobody waits for a proposal, so in an outage it goes to no fallback. */
async function pay(
  parts: ProposalParts,
  models: Models,
  request: TurnRequest,
): Promise<{ text: string; engine: string }> {
  const { ledger, signal } = parts;
  await requireBudget(parts);
  const [model] = models.chainFor(request);
  const [purses, key, quote] = [[todaysBudget(parts)], randomUUID(), model.quote(request)];
  const call = { key, quote: { ...quote, outputTokens: Math.min(quote.outputTokens, OUTPUT_TOKENS) } };
  const maxOutputTokens = await ledger.reserve(purses, { ...call, onForfeit: () => Promise.resolve() });
  let billed: Usage | undefined;
  try {
    const turn = await model.respond(request, { maxOutputTokens, signal, onBroken: (usage) => void (billed = usage) });
    billed = turn.usage;
    return { text: turn.outcome === 'unusable' ? '' : turn.text, engine: turn.engine };
  } finally {
    await ledger.settle(purses, key, billed);
  }
}
