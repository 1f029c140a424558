import Anthropic from '@anthropic-ai/sdk';
import { hasCode } from '../../common/errors.js';
import { tokensOf, type AskOptions, type Model, type ModelTier, type TurnRequest, type Usage } from '../model.js';
import { blocksToKeep, readAnswer } from './answer.js';
import { meter } from './broken-stream.js';
import { conversationPrompt, newFilesOf, type NativeTurn, type Omissions, type Prompt } from './conversation.js';
import { refusesThinking, toMeshflowError } from './errors.js';
import { filesSeen } from './files-seen.js';
import { allowancesFor } from './files.js';
import { DEFAULT_MODELS, priceOf, quoteOf, usageOf, type Price } from './prices.js';
import { conversationBound } from './token-bound.js';

// Thinking counts against this.
const TURN_OUTPUT_TOKENS = 64_000;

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
  const modelFor = (request: TurnRequest): string => request.modelId ?? engine(request.tier);
  const inputBound = (request: TurnRequest): number => conversationBound(request, modelFor(request));

  async function ask(request: TurnRequest, prompt: Prompt, options: AskOptions): Promise<Reply> {
    const { maxOutputTokens, signal } = options;
    const model = modelFor(request);
    const price = priceOf(model, prices);
    const stream = client.messages.stream({ model, max_tokens: maxOutputTokens, ...prompt }, { signal });
    const billedAfter = meter(stream, { inputTokens: () => inputBound(request), outputTokens: maxOutputTokens });
    try {
      const message = await stream.on('text', (delta) => options.onText?.(delta)).finalMessage();
      return { message, paid: { engine: model, usage: usageOf(price, message.usage) } };
    } catch (error) {
      const billed = billedAfter(error);
      if (billed) options.onBroken?.(usageOf(price, billed));
      signal?.throwIfAborted();
      throw toMeshflowError(error, model);
    }
  }

  /** A damaged file, or thinking that no longer fits its signature, should be left out, and not cost the run. */
  async function askForTurn(
    request: TurnRequest,
    options: AskOptions,
    omissions: Omissions = { withoutFiles: false },
  ): Promise<Reply & { omissions: Omissions }> {
    try {
      return { ...(await ask(request, await conversationPrompt(request, omissions), options)), omissions };
    } catch (error) {
      if (!omissions.withoutThinking && refusesThinking(error)) {
        return askForTurn(request, options, { ...omissions, withoutThinking: true });
      }
      const showsFiles = !omissions.withoutFiles && allowancesFor(newFilesOf(request.messages)).size > 0;
      if (!showsFiles || !hasCode(error, 'invalid_input', 'too_large')) throw error;
      return askForTurn(request, options, { ...omissions, withoutFiles: true });
    }
  }

  return {
    engine,
    filesSeen,

    quote: (request) => quoteOf(priceOf(modelFor(request), prices), inputBound(request), TURN_OUTPUT_TOKENS),

    async respond(request, options) {
      const { message, paid, omissions } = await askForTurn(request, options);
      const answer = readAnswer(message, options.maxOutputTokens < TURN_OUTPUT_TOKENS);
      if (answer.outcome === 'unusable') return { ...answer, ...paid };

      const measured = { model: paid.engine, index: request.messages.length, tokens: tokensOf(paid.usage) };
      const native: NativeTurn = { content: blocksToKeep(message), measured, ...omissions };
      return { ...answer, ...paid, native };
    },
  };
}
