import Anthropic from '@anthropic-ai/sdk';
import { hasCode } from '../../common/errors.js';
import { NO_USAGE, tokensOf } from '../model.js';
import type { AskOptions, Model, ModelTier, PurposeRequest, TurnRequest, Usage } from '../model.js';
import { blocksToKeep, readAnswer } from './answer.js';
import { conversationPrompt, newFilesOf, type NativeTurn, type Prompt } from './conversation.js';
import { toMeshflowError } from './errors.js';
import { allowancesFor } from './files.js';
import { DEFAULT_MODELS, priceOf, quoteOf, usageOf, type Price } from './prices.js';
import { purposePrompt, readPurpose } from './purpose.js';
import { conversationBound, promptBound } from './token-bound.js';

// Thinking counts against these.
const TURN_OUTPUT_TOKENS = 64_000;
const PURPOSE_OUTPUT_TOKENS = 4000;

export interface AnthropicOptions {
  apiKey?: string;
  baseUrl?: string;
  models: Partial<Record<ModelTier, string>>;
  /** By model id; they beat the list prices. */
  prices?: Record<string, Price>;
}

interface Reply {
  message: Anthropic.Message;
  paid: { engine: string; usage: Usage };
}

export function createAnthropicModel({ apiKey, baseUrl, models, prices }: AnthropicOptions): Model {
  // Temporal does the retrying. A gateway that needs no key still gets one, since the SDK insists.
  const client = new Anthropic({ apiKey: apiKey ?? 'none', authToken: null, baseURL: baseUrl ?? null, maxRetries: 0 });

  const engine = (tier: ModelTier): string => models[tier] ?? DEFAULT_MODELS[tier];
  const modelFor = (request: TurnRequest | PurposeRequest): string =>
    request.kind === 'purpose' ? engine('light') : (request.modelId ?? engine(request.tier));

  async function ask(model: string, prompt: Prompt, options: AskOptions): Promise<Reply> {
    const { maxOutputTokens, signal } = options;
    try {
      const stream = client.messages.stream({ model, max_tokens: maxOutputTokens, ...prompt }, { signal });
      const message = await stream.on('text', (delta) => options.onText?.(delta)).finalMessage();
      return { message, paid: { engine: model, usage: usageOf(priceOf(model, prices), message.usage) } };
    } catch (error) {
      signal?.throwIfAborted();
      throw toMeshflowError(error, model);
    }
  }

  /** A file can be damaged in ways that only the API notices. That should cost the file, and not the run. */
  async function askForTurn(request: TurnRequest, options: AskOptions): Promise<Reply & { withoutFiles: boolean }> {
    const attempt = async (withoutFiles: boolean): ReturnType<typeof askForTurn> => ({
      ...(await ask(modelFor(request), await conversationPrompt(request, withoutFiles), options)),
      withoutFiles,
    });
    return attempt(false).catch((error: unknown) => {
      const showsFiles = allowancesFor(newFilesOf(request.messages)).size > 0;
      if (showsFiles && hasCode(error, 'invalid_input', 'too_large')) return attempt(true);
      throw error;
    });
  }

  return {
    engine,

    quote(request) {
      const model = modelFor(request);
      return request.kind === 'purpose'
        ? quoteOf(priceOf(model, prices), promptBound(purposePrompt(request)), PURPOSE_OUTPUT_TOKENS)
        : quoteOf(priceOf(model, prices), conversationBound(request, model), TURN_OUTPUT_TOKENS);
    },

    async choosePurpose(request, { maxOutputTokens, signal }) {
      if (request.purposes.length === 0) {
        return { outcome: 'chosen', reason: 'The space has no purposes.', engine: modelFor(request), usage: NO_USAGE };
      }
      const { message, paid } = await ask(modelFor(request), purposePrompt(request), { maxOutputTokens, signal });
      const answer = readAnswer(message, maxOutputTokens < PURPOSE_OUTPUT_TOKENS);
      return { ...(answer.outcome === 'unusable' ? answer : readPurpose(answer.text, request)), ...paid };
    },

    async respond(request, options) {
      const { message, paid, withoutFiles } = await askForTurn(request, options);
      const answer = readAnswer(message, options.maxOutputTokens < TURN_OUTPUT_TOKENS);
      if (answer.outcome === 'unusable') return { ...answer, ...paid };

      const measured = { model: paid.engine, index: request.messages.length, tokens: tokensOf(paid.usage) };
      const native: NativeTurn = { content: blocksToKeep(message), measured, withoutFiles };
      return { ...answer, ...paid, native };
    },
  };
}
