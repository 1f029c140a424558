import type Anthropic from '@anthropic-ai/sdk';
import { isObject } from '../../common/json.js';
import type { Attachment, CallResult, Message, TurnRequest } from '../model.js';
import { allowancesFor, captionOf, fileBlock, type Allowance } from './files.js';

export type Prompt = Pick<Anthropic.MessageCreateParams, 'system' | 'tools' | 'messages' | 'output_config'>;

type UserMessage = Extract<Message, { role: 'user' }>;
type AssistantMessage = Extract<Message, { role: 'assistant' }>;
type UserBlock =
  Anthropic.TextBlockParam | Anthropic.ToolResultBlockParam | Anthropic.ImageBlockParam | Anthropic.DocumentBlockParam;

/** What a turn keeps for the turns after it. */
export interface NativeTurn {
  /** Thinking blocks and their signatures must go back as they came. */
  content: Anthropic.ContentBlockParam[];
  /** The size of the conversation up to and including this turn, as `model` counted it, and the turn's place in it. */
  measured: { model: string; index: number; tokens: number };
  /** The API refused the files in front of this turn, so they must stay out. */
  withoutFiles: boolean;
  /** Likewise the thinking of the turns before it. This turn's own is signed for a conversation without that. */
  withoutThinking?: boolean;
}

export type Omissions = Pick<NativeTurn, 'withoutFiles' | 'withoutThinking'>;

export const CACHED = { cache_control: { type: 'ephemeral' } } as const;

export function nativeOf(message: Message | undefined): NativeTurn | undefined {
  const native = message?.role === 'assistant' ? message.native : undefined;
  return isObject(native) && Array.isArray(native.content) ? (native as unknown as NativeTurn) : undefined;
}

export function filesOf(messages: Message[]): Attachment[] {
  return messages.flatMap((message) => (message.role === 'user' ? (message.attachments ?? []) : []));
}

/** The files that no turn has seen yet. */
export function newFilesOf(messages: Message[]): Attachment[] {
  return filesOf(messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1));
}

/** The same conversation always gives the same bytes, which both the cache and the signatures depend on. */
export async function conversationPrompt(request: TurnRequest, omissions: Omissions): Promise<Prompt> {
  const allowances = allowancesFor(filesOf(request.messages));
  request.messages.forEach((message, index) => {
    const isRefused = nativeOf(message)?.withoutFiles;
    if (isRefused) newFilesOf(request.messages.slice(0, index)).forEach((file) => allowances.delete(file));
  });
  if (omissions.withoutFiles) newFilesOf(request.messages).forEach((file) => allowances.delete(file));
  const thinksFrom = omissions.withoutThinking
    ? Infinity
    : request.messages.findLastIndex((message) => nativeOf(message)?.withoutThinking);

  // The cache looks back 20 blocks only, so a turn with many calls needs the previous request's mark as well.
  const marked = request.messages.filter(({ role }) => role === 'user').slice(-2);
  const messages: Anthropic.MessageParam[] = [];
  for (const [index, message] of request.messages.entries()) {
    if (message.role === 'assistant') {
      const blocks = assistantBlocks(message).filter((block) => index >= thinksFrom || !isThinking(block));
      messages.push({ role: 'assistant', content: orPlaceholder(blocks) });
      continue;
    }
    const blocks = await userBlocks(message, allowances);
    messages.push({ role: 'user', content: marked.includes(message) ? withCacheMark(blocks) : blocks });
  }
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
  return nativeOf(message)?.content ?? [...textBlocks(message.text), ...calls];
}

function isThinking({ type }: Anthropic.ContentBlockParam): boolean {
  return type === 'thinking' || type === 'redacted_thinking';
}

async function userBlocks(message: UserMessage, allowances: Map<Attachment, Allowance>): Promise<UserBlock[]> {
  const blocks: UserBlock[] = (message.results ?? []).map(resultBlock);
  for (const file of message.attachments ?? []) {
    const allowance = allowances.get(file);
    const block = allowance && (await fileBlock(file, allowance));
    blocks.push(...textBlocks(captionOf(file, block !== undefined)), ...(block ? [block] : []));
  }
  return orPlaceholder([...blocks, ...textBlocks(message.text ?? '')]);
}

function resultBlock({ callId, text, isError }: CallResult): Anthropic.ToolResultBlockParam {
  const content = text.trim() ? wellFormed(text) : '(empty)';
  return { type: 'tool_result', tool_use_id: callId, content, ...(isError && { is_error: true }) };
}

/** The API refuses a blank block. */
export function textBlocks(text: string): Anthropic.TextBlockParam[] {
  return text.trim() ? [{ type: 'text', text: wellFormed(text) }] : [];
}

/** It also refuses an empty message. */
function orPlaceholder<Block>(blocks: Block[]): Block[] | Anthropic.TextBlockParam[] {
  return blocks.length > 0 ? blocks : textBlocks('(empty)');
}

/** And half of a surrogate pair, which cutting a text can leave. */
function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\uFFFD');
}
