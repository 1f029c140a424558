import type { Attachment, Message, TurnRequest } from '../model.js';
import { filesOf, nativeOf } from './conversation.js';
import { allowancesFor, captionOf, type Allowance } from './files.js';

// What the API adds around our text: its own prompt for tools or a format, and the marks around each block.
const REQUEST_OVERHEAD = 800;
const BLOCK_OVERHEAD = 50;

/** No token is shorter than a byte. Typical text takes a third of this, but hostile text can come close. */
function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

function promptBound(prompt: unknown): number {
  return REQUEST_OVERHEAD + bytesOf(prompt);
}

/** Takes the API's own count as far as the last turn, and bounds only what came after it. */
export function conversationBound({ system, tools, format, messages }: TurnRequest, model: string): number {
  const last = messages.findLastIndex(({ role }) => role === 'assistant');
  const measured = nativeOf(messages[last])?.measured;
  const holds = measured?.model === model && measured.index === last && measured.tokens > 0;
  const allowances = allowancesFor(filesOf(messages));
  return (holds ? messages.slice(last + 1) : messages).reduce(
    (sum, message) => sum + messageBound(message, allowances),
    holds ? measured.tokens + BLOCK_OVERHEAD : promptBound({ system, tools, format }),
  );
}

function messageBound(message: Message, allowances: Map<Attachment, Allowance>): number {
  const blocks: unknown[] =
    message.role === 'assistant'
      ? (nativeOf(message)?.content ?? [message.text, ...message.calls])
      : [message.text ?? '', ...(message.results ?? []), ...filesOf([message]).map((file) => captionOf(file, false))];
  return [
    ...blocks.map((block) => BLOCK_OVERHEAD + bytesOf(block)),
    ...filesOf([message]).map((file) => allowances.get(file)?.tokens ?? 0),
  ].reduce((sum, tokens) => sum + tokens, 0);
}
