import type { NodeRef, WriteRef } from '../mesh/node.js';
import type { ToolCall } from '../providers/model.js';
import type { RunRecord } from '../runs/record.js';
import type { StoredStep } from '../runs/step-log.js';
import type { ToolResult } from '../tools/tool.js';
import { labelOf } from './call-label.js';
import type { Services } from './services.js';
import { isOverruled } from './session.js';
import { callKey, type CallData, type Setup, type Transcript } from './step-data.js';
import { isCallDue, requireOrder } from './step-order.js';
import { GO_ON, type CallOutcome, type CallRef } from './wire.js';

/** Tools cut their own replies. This is for one that does not, such as an outside server's. */
const MAX_RESULT_CHARACTERS = 400_000;

export interface CallAtHand {
  run: RunRecord;
  turn: number;
  key: string;
  call: ToolCall;
  setup: Setup;
  transcript: Transcript;
  stored?: StoredStep<CallData>;
}

export async function loadCall(
  { transcripts }: Services,
  run: RunRecord,
  { turn, call: index }: CallRef,
): Promise<CallAtHand> {
  const transcript = await transcripts.upTo(run, turn);
  const answer = transcript.turn(turn)?.data.answer;
  const call = answer?.outcome === 'calls' ? answer.calls[index] : undefined;
  requireOrder(call && isCallDue(transcript, turn, index));
  return {
    run,
    turn,
    key: callKey(turn, index),
    call,
    setup: transcript.setup,
    transcript,
    stored: transcript.call(turn, index),
  };
}

export async function storeResult(
  { steps, catalogue }: Services,
  { run, turn, key, call, setup }: CallAtHand,
  result: ToolResult,
  { read, wrote }: { read?: NodeRef[]; wrote?: WriteRef[] } = {},
): Promise<CallOutcome> {
  const notes = (result.after ?? []).flatMap((block) => (block.type === 'text' ? [block.text] : []));
  const text = [result.text, ...notes].join('\n\n');
  const step = await steps.add<CallData>(run, {
    key,
    turn,
    shown: {
      kind: 'tool',
      label: labelOf(call, setup.tools, catalogue),
      tool: call.name,
      input: call.input,
      text:
        text.length > MAX_RESULT_CHARACTERS ? `${text.slice(0, MAX_RESULT_CHARACTERS)}\n\n[Cut. Ask for less.]` : text,
      isError: result.isError,
      childRun: result.startedRun,
    },
    data: { ends: result.ends, reply: result.reply, isPartial: result.isPartial },
    read,
    wrote,
    refused: result.refused,
    reply: result.reply?.path,
  });
  return outcomeOf(run, step);
}

export function outcomeOf(run: RunRecord, step: StoredStep<CallData>): CallOutcome {
  const { ends, reply } = step.data;
  if (ends && !isOverruled(run, step)) return { next: 'end-after-turn' };
  return reply && reply.delivery !== 'draft' ? { next: 'send-reply' } : GO_ON;
}
