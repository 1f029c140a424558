// OpenAI's Chat Completions, which most other servers of models speak too.
import OpenAI, { APIError, type ClientOptions } from 'openai';
import type { Call, Protocol, Reply } from '../provider.js';
import { ServiceError } from '../service-error.js';
import { readAnswer } from './answer.js';
import { fetchAsOpenAi } from './as-openai.js';
import { conversationPrompt } from './conversation.js';
import { dialectAfter, type Dialect } from './dialect.js';
import { faultIn, toServiceError } from './errors.js';
import { gather } from './streamed.js';

/** With less room than this, an answer would only be cut off. */
const LEAST_OUTPUT_TOKENS = 1000;
/** vLLM and others count the room for the answer against the window. */
const COUNTS_OUTPUT = /output tokens|in the completion|max_(completion_)?tokens/;

/** Temporal does the retrying, and what the environment holds for OpenAI must not reach another service. */
const CLIENT_OPTIONS = {
  maxRetries: 0,
  organization: null,
  project: null,
  adminAPIKey: null,
  fetch: fetchAsOpenAi,
} satisfies ClientOptions;

export function chatProtocol(client: ClientOptions, model: string, expected: Dialect): Protocol {
  const { completions } = new OpenAI({ ...CLIENT_OPTIONS, ...client }).chat;
  let learnt = expected;

  async function ask(call: Call, dialect: Dialect): Promise<Reply> {
    const { signal, patienceMs, meter } = call;
    const body = {
      model,
      ...conversationPrompt(call, dialect),
      [dialect.limitField]: Math.min(call.maxOutputTokens, dialect.maxOutput ?? Infinity),
      ...(!dialect.withoutStreamOptions && { stream_options: { include_usage: true } }),
      stream: true as const,
    };
    const streamed = await completions
      .create(body, { signal, ...(patienceMs && { timeout: patienceMs }) })
      .then((chunks) => (meter.accept(), gather(chunks, call)))
      .catch((error: unknown) => {
        if (error instanceof APIError && error.error) meter.refuse();
        throw toServiceError(error);
      });
    if (!streamed.finishReason) throw new ServiceError("The model's answer broke off.", { status: 500 });
    learnt = dialect;
    return { answer: readAnswer(streamed, call.request, dialect), counts: streamed.counts };
  }

  async function askUntilUnderstood(call: Call, dialect: Dialect): Promise<Reply> {
    try {
      return await ask(call, dialect);
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error;
      const other = dialectAfter(error, dialect);
      if (other) return askUntilUnderstood(call, other);
      const answer = faultIn(error);
      if (!answer) throw error;
      // Azure bills a prompt that its filter has stopped.
      if (answer.cause === 'refusal') call.meter.accept();
      const maxOutputTokens = Math.floor(call.maxOutputTokens / 2);
      const mayFit = answer.cause === 'context_full' && COUNTS_OUTPUT.test(error.message);
      if (!mayFit || maxOutputTokens < LEAST_OUTPUT_TOKENS) return { answer };
      return askUntilUnderstood({ ...call, maxOutputTokens }, dialect);
    }
  }

  return (call) => askUntilUnderstood(call, learnt);
}
