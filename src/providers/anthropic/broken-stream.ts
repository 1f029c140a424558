import type Anthropic from '@anthropic-ai/sdk';
import { APIError } from '@anthropic-ai/sdk';
import type { MessageStream } from '@anthropic-ai/sdk/lib/MessageStream';

/** Thinking is billed and not streamed, so its length is judged by the time, at a pace that no model keeps up. */
const TOKENS_PER_SECOND = 300;

export type Counts = Pick<
  Anthropic.Usage,
  'input_tokens' | 'output_tokens' | 'cache_creation_input_tokens' | 'cache_read_input_tokens'
>;

/**
 * Follows a stream, so as to say what it may have cost if it breaks: the API gives its own count of the output only at
 * the end. Nothing is counted for a call that was refused before it began.
 */
export function meter(
  stream: MessageStream,
  most: { inputTokens(): number; outputTokens: number },
): (error: unknown) => Counts | undefined {
  let acceptedAt: number | undefined;
  let begun: Anthropic.Message | undefined;
  stream.on('connect', () => (acceptedAt = Date.now())).on('streamEvent', (_event, message) => (begun = message));

  return (error) => {
    // An overloaded API may answer 200, and then refuse in its first event.
    const wasRefused = !begun && error instanceof APIError && Boolean(error.type);
    if (acceptedAt === undefined || wasRefused) return undefined;
    const unknown = { cache_creation_input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 0 };
    const counted = begun?.usage ?? { ...unknown, input_tokens: most.inputTokens() };
    const byTime = Math.ceil(((Date.now() - acceptedAt) / 1000) * TOKENS_PER_SECOND);
    const bySize = Buffer.byteLength(JSON.stringify(begun?.content ?? ''));
    return { ...counted, output_tokens: Math.min(most.outputTokens, Math.max(counted.output_tokens, byTime, bySize)) };
  };
}
