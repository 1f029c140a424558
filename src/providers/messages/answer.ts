import type Anthropic from '@anthropic-ai/sdk';
import type { ToolCall } from '../model.js';
import { CONTEXT_FULL, CUT_OFF, EMPTY, fault, NO_CALL, type Answer, type Fault } from '../provider.js';

/** Every stop reason comes with a 200, and most of them mean that the content must not be used. */
export function readAnswer(message: Anthropic.Message): Answer | Fault {
  const text = message.content
    .flatMap((block) => (block.type === 'text' ? block.text : []))
    .join('\n\n')
    .trim();
  const calls: ToolCall[] = message.content.flatMap((block) =>
    block.type === 'tool_use' ? { id: block.id, name: block.name, input: block.input } : [],
  );

  switch (message.stop_reason) {
    case 'tool_use':
      if (calls.length === 0) return NO_CALL;
      return { outcome: 'calls', text, calls };
    case 'end_turn':
    case 'stop_sequence':
      if (calls.length > 0) return fault('malformed', 'The model named a tool, but did not stop for it.', true);
      return text ? { outcome: 'finished', text, calls } : EMPTY;
    case 'pause_turn':
      if (calls.length > 0 || blocksToKeep(message).length === 0) {
        return fault('malformed', 'The model paused in a state that cannot be continued.', true);
      }
      return { outcome: 'paused', text, calls };
    case 'max_tokens':
      return CUT_OFF;
    case 'model_context_window_exceeded':
      return CONTEXT_FULL;
    case 'refusal':
      return fault('refusal', refusalOf(message.stop_details), false);
    case 'schema_enforcement_failed':
      return fault('malformed', "The model's answer did not match the schema that it was given.", true);
    default:
      return fault('unknown', `The model stopped for an unknown reason: ${String(message.stop_reason)}.`, false);
  }
}

function refusalOf(details: Anthropic.RefusalStopDetails | null): string {
  const category = details?.category ? ` (${details.category})` : '';
  return `The model refused to answer${category}. ${details?.explanation ?? ''}`.trim();
}

/** The whole turn in order, but for blank text, which the API sometimes gives and never takes back. */
export function blocksToKeep(message: Anthropic.Message): Anthropic.ContentBlockParam[] {
  return structuredClone(message.content.filter((block) => block.type !== 'text' || block.text.trim()));
}
