import { isObject } from '../../common/json.js';
import { cleanPath } from '../../mesh/paths.js';
import { NO_TEXT_IN_PDF } from '../../mesh/file-reading/file-text.js';
import { parseFilePath } from '../../mesh/addresses/index.js';
import type { CallData } from '../../runs/entry-data.js';
import type { NewEntry } from '../../runs/entry-log.js';
import type { ToolResult } from '../../tools/tool.js';
import { labelOf } from './call-label.js';
import type { CallAtHand } from './make-call.js';

/** Tools cut their own replies. This is for one that does not, such as an outside server's. */
const MAX_RESULT_CHARACTERS = 400_000;

/** What is stored of a call's result. */
export function entryOfCall(
  { call, terms, tool }: Pick<CallAtHand, 'call' | 'terms'> & Partial<CallAtHand>,
  result: ToolResult,
): Omit<NewEntry<CallData>, 'key'> {
  const { isError, refused, isPartial, reply, handOver, isUnknown, pointers, node, act, mails } = result;
  const notes = (result.after ?? []).flatMap((block) => (block.type === 'text' ? [block.text] : []));
  const text = [result.text, ...notes].join('\n\n');
  const { origins, releases } = terms;
  return {
    shown: {
      kind: 'tool',
      label: labelOf(call, tool),
      tool: call.name,
      input: call.input,
      text:
        text.length > MAX_RESULT_CHARACTERS ? `${text.slice(0, MAX_RESULT_CHARACTERS)}\n\n[Cut. Ask for less.]` : text,
      isError,
      childRun: result.startedRun,
    },
    data: {
      reply,
      handOver,
      isUnknown,
      pointers,
      act,
      releases,
      origins,
      node: origins && node && { path: node.path, content: node.content },
    },
    refused,
    mails,
    setsWait: act?.wait !== undefined || undefined,
    handsOver: handOver !== undefined || undefined,
    isPartial,
    filesRead: act ? result.filesPassedOn : filesFetched(call.input, result),
  };
}

/** For a file without text, Get answers with its name, type and size. */
function filesFetched(input: unknown, { text, isError }: ToolResult): string[] | undefined {
  if (isError || !isObject(input) || text.startsWith(NO_TEXT_IN_PDF)) return undefined;
  if (/^\{.{0,500}"mediaType".{0,200}"size": ?\d+\s*\}$/s.test(text)) return undefined;
  const named = Object.values(input).filter(
    (value): value is string => typeof value === 'string' && value.length < 2_000,
  );
  const files = named.map(cleanPath).filter(parseFilePath);
  return files.length > 0 ? files : undefined;
}
