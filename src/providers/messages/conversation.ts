import type Anthropic from '@anthropic-ai/sdk';
import { captionOf, type ShownFile } from '../files/shown-files.js';
import type { CallResult, Message } from '../model.js';
import { nativeOf } from '../native-turn.js';
import type { Call } from '../provider.js';
import { filled, NOTHING, wellFormed } from '../wire.js';

type Prompt = Pick<Anthropic.MessageCreateParams, 'system' | 'tools' | 'messages' | 'output_config'>;
type UserMessage = Extract<Message, { role: 'user' }>;
type AssistantMessage = Extract<Message, { role: 'assistant' }>;
type UserBlock =
  Anthropic.TextBlockParam | Anthropic.ToolResultBlockParam | Anthropic.ImageBlockParam | Anthropic.DocumentBlockParam;

export const CACHED = { cache_control: { type: 'ephemeral' } } as const;

/** The same conversation always gives the same bytes, which both the cache and the signatures depend on. */
export function conversationPrompt({ request, files }: Call, withoutThinking = false): Prompt {
  const thinksFrom = withoutThinking
    ? Infinity
    : request.messages.findLastIndex((message) => nativeOf(message)?.withoutThinking);

  // The cache looks back 20 blocks only, so a turn with many calls needs the previous request's mark as well.
  const marked = request.messages.filter(({ role }) => role === 'user').slice(-2);
  const messages = request.messages.map((message, index): Anthropic.MessageParam => {
    if (message.role === 'assistant') {
      const blocks = assistantBlocks(message).filter((block) => index >= thinksFrom || !isThinking(block));
      return { role: 'assistant', content: orPlaceholder(blocks) };
    }
    const blocks = userBlocks(message, files);
    return { role: 'user', content: marked.includes(message) ? withCacheMark(blocks) : blocks };
  });
  const tools = request.tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    input_schema: { ...inputSchema, type: 'object' as const },
  }));
  return {
    ...(tools.length > 0 && { tools }),
    ...(request.system.trim() && { system: withCacheMark(textBlocks(request.system)) }),
    messages,
    ...(request.format && { output_config: { format: { type: 'json_schema', schema: request.format } } }),
  };
}

function withCacheMark<Block extends UserBlock>(blocks: Block[]): Block[] {
  return blocks.map((block, index) => (index === blocks.length - 1 ? { ...block, ...CACHED } : block));
}

function assistantBlocks(message: AssistantMessage): Anthropic.ContentBlockParam[] {
  const calls = message.calls.map(({ id, name, input }) => ({ type: 'tool_use' as const, id, name, input }));
  const own = nativeOf(message)?.content as Anthropic.ContentBlockParam[] | undefined;
  return own ?? [...textBlocks(message.text), ...calls];
}

function isThinking({ type }: Anthropic.ContentBlockParam): boolean {
  return type === 'thinking' || type === 'redacted_thinking';
}

function userBlocks({ results = [], attachments = [], text = '' }: UserMessage, files: Call['files']): UserBlock[] {
  const shown = attachments.flatMap((file) => [
    ...textBlocks(captionOf(file, files.get(file))),
    ...fileBlocks(files.get(file)),
  ]);
  return orPlaceholder([...results.map(resultBlock), ...shown, ...textBlocks(text)]);
}

function fileBlocks(file: ShownFile | undefined): UserBlock[] {
  if (!file || file.kind === 'text') return [];
  const source = { type: 'base64', data: file.base64 } as const;
  return file.kind === 'picture'
    ? [{ type: 'image', source: { ...source, media_type: file.mediaType } }]
    : [{ type: 'document', source: { ...source, media_type: 'application/pdf' } }];
}

function resultBlock({ callId, text, isError }: CallResult): Anthropic.ToolResultBlockParam {
  return { type: 'tool_result', tool_use_id: callId, content: filled(text), ...(isError && { is_error: true }) };
}

/** The API refuses a blank block. */
function textBlocks(text: string): Anthropic.TextBlockParam[] {
  return text.trim() ? [{ type: 'text', text: wellFormed(text) }] : [];
}

function orPlaceholder<Block>(blocks: Block[]): Block[] | Anthropic.TextBlockParam[] {
  return blocks.length > 0 ? blocks : textBlocks(NOTHING);
}
