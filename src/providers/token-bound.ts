import type { Allowance } from './files/allowances.js';
import { captionOf } from './files/shown-files.js';
import { filesOf, type Attachment, type Message, type TurnRequest } from './model.js';
import { nativeOf } from './native-turn.js';

// What is added around our text: a prompt for tools or a format, and the marks around each block.
const REQUEST_OVERHEAD = 800;
const BLOCK_OVERHEAD = 50;

type Allowances = Map<Attachment, Allowance>;

/** No token is shorter than a byte. Typical text takes a third of this, but hostile text can come close. */
function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** Takes the service's own count as far as the last turn, and bounds only what came after it. */
export function conversationBound(request: TurnRequest, model: string, allowances: Allowances): number {
  const { system, tools, format, messages } = request;
  const last = messages.findLastIndex(({ role }) => role === 'assistant');
  const measured = nativeOf(messages[last])?.measured;
  const holds = measured?.model === model && measured.index === last && measured.tokens > 0;
  return (holds ? messages.slice(last + 1) : messages).reduce(
    (sum, message) => sum + messageBound(message, allowances),
    holds ? measured.tokens + BLOCK_OVERHEAD : REQUEST_OVERHEAD + bytesOf({ system, tools, format }),
  );
}

function messageBound(message: Message, allowances: Allowances): number {
  const blocks: unknown[] =
    message.role === 'assistant'
      ? (nativeOf(message)?.content ?? [message.text, ...message.calls])
      : [message.text ?? '', ...(message.results ?? []), ...filesOf([message]).map((file) => captionOf(file))];
  return [
    ...blocks.map((block) => BLOCK_OVERHEAD + bytesOf(block)),
    ...filesOf([message]).map((file) => allowances.get(file)?.tokens ?? 0),
  ].reduce((sum, tokens) => sum + tokens, 0);
}
