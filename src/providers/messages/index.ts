// Anthropic's Messages API, which the clouds that serve Claude speak too.
import type Anthropic from '@anthropic-ai/sdk';
import { APIError } from '@anthropic-ai/sdk';
import type { Counts } from '../prices.js';
import type { Call, Protocol, Reply } from '../provider.js';
import { ServiceError } from '../service-error.js';
import { blocksToKeep, readAnswer } from './answer.js';
import { conversationPrompt } from './conversation.js';
import { toServiceError } from './errors.js';

type Client = { messages: Pick<Anthropic['messages'], 'stream'> };

export function messagesProtocol(client: Client, model: string): Protocol {
  async function ask(call: Call, withoutThinking?: true): Promise<Reply> {
    const { maxOutputTokens, signal, patienceMs, meter } = call;
    const body = { model, max_tokens: maxOutputTokens, ...conversationPrompt(call, withoutThinking) };
    const stream = client.messages
      .stream(body, { signal, ...(patienceMs && { timeout: patienceMs }) })
      .on('connect', () => meter.accept())
      .on('text', (delta) => call.onText?.(delta))
      .on('streamEvent', (event, { usage }) => {
        meter.counted = countsOf(usage);
        if (event.type === 'content_block_delta') meter.receive(Object.values(event.delta).slice(1).join());
      });
    try {
      const message = await stream.finalMessage();
      const kept = { content: blocksToKeep(message), withoutThinking };
      return { answer: readAnswer(message), counts: countsOf(message.usage), kept };
    } catch (error) {
      if (error instanceof APIError && error.type) meter.refuse();
      throw toServiceError(error);
    }
  }

  /** Thinking that no longer fits its signature is refused without an error code. */
  const refusesThinking = (error: unknown): boolean =>
    error instanceof ServiceError && error.facts.status === 400 && /thinking/i.test(error.message);

  return (call) =>
    ask(call).catch((error: unknown) => {
      if (!refusesThinking(error)) throw error;
      return ask(call, true);
    });
}

function countsOf(usage: Anthropic.Usage): Counts {
  return {
    input: usage.input_tokens,
    output: usage.output_tokens,
    cacheWrite: usage.cache_creation_input_tokens ?? 0,
    cacheRead: usage.cache_read_input_tokens ?? 0,
  };
}
