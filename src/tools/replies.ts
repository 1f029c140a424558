import { isRefusal, type MeshflowError } from '../common/errors.js';
import { isObject, type JsonObject } from '../common/json.js';
import { withoutHints } from '../reading/hints.js';
import type { ToolResult } from './tool.js';

/** About 20,000 tokens, which is under what MCP hosts accept from one call. */
export const MAX_REPLY_LENGTH = 80_000;

const FAILURE_PREFIX = /^(Error|Not found:|Invalid JSON:)/;

export function failure(text: string): ToolResult {
  return { text, isError: true };
}

/** A failure's text, for use inside another message. */
export const causeIn = (text = ''): string => text.replace(/^Error: /, '');

/** The reply for a refusal. It carries the expected schema, if any, so that the call can be repaired in one step. */
function refusalReply(error: MeshflowError, text: string): ToolResult {
  const schema = error.details?.schema;
  const reply = failure(isObject(schema) ? `${text} Expected schema: ${JSON.stringify(withoutHints(schema))}` : text);
  return error.code === 'forbidden' ? { ...reply, refused: true } : reply;
}

function defaultWording({ message }: MeshflowError): string {
  return FAILURE_PREFIX.test(message) ? message : `Error: ${message}`;
}

/** Does the work, and turns a refusal into an error reply in the given wording. */
export async function attempt(
  work: () => Promise<ToolResult | string>,
  wording: (error: MeshflowError) => string = defaultWording,
): Promise<ToolResult> {
  try {
    const result = await work();
    return typeof result === 'string' ? { text: result } : result;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return refusalReply(error, wording(error));
  }
}

/** For the tools that answer with a `status`, and report a refusal in the same shape. `known` goes into that too. */
export function statusReply(work: () => Promise<JsonObject>, known: JsonObject = {}): Promise<ToolResult> {
  return attempt(
    async () => JSON.stringify(await work()),
    ({ message }) => JSON.stringify({ status: 'Error', ...known, message }),
  );
}

/** Works through a batch in order. One failure neither stops nor undoes the others. */
export async function itemByItem<Item>(items: Item[], work: (item: Item) => Promise<ToolResult>): Promise<ToolResult> {
  const results: ToolResult[] = [];
  for (const item of items) results.push(await work(item));
  return {
    text: results.map(({ text }) => text.replaceAll('\n', ' ')).join('\n'),
    ...(results.some((result) => result.isError) && { isError: true }),
    ...(results.some((result) => result.refused) && { refused: true }),
  };
}

/** The part of a long text that starts at `offset`, ending with how to get the next part. */
export function partOf(text: string, offset = 0): ToolResult {
  if (offset > 0 && offset >= text.length) {
    return failure(`Error: offset ${offset} is past the end. The whole reply has ${text.length} characters.`);
  }
  let end = offset + MAX_REPLY_LENGTH;
  if (end >= text.length) return { text: text.slice(offset) };
  const splitsCharacter = (text.codePointAt(end - 1) ?? 0) > 0xffff;
  if (splitsCharacter) end -= 1;
  const notice = `[Cut at character ${end} of ${text.length}. For the rest, call again with offset=${end}.]`;
  return { text: `${text.slice(offset, end)}\n\n${notice}` };
}
