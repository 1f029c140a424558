import type { Turn, TurnRequest, Unusable } from '../providers/model.js';
import type { Ending, RunRecord } from '../runs/record.js';
import type { StoredStep } from '../runs/step-log.js';
import { planCall } from './call-label.js';
import { compact, isTooLong } from './compaction.js';
import { conversationBefore, userMessage, type Conversation } from './conversation.js';
import { liveText } from './live-text.js';
import { withLooseEnds } from './loose-ends.js';
import { inboxBy } from './recording.js';
import { askAndStore, settled } from './paid-call.js';
import type { Services } from './services.js';
import { end, isOverruled, openSession } from './session.js';
import { turnKey, type Transcript, type TurnData } from './step-data.js';
import { isTurnDue, requireOrder } from './step-order.js';
import { endingFor } from './unusable.js';
import type { TurnOutcome } from './wire.js';

/** Enough for nearly every turn. One that is cut off is asked again with the engine's own limit. */
const USUAL_OUTPUT_TOKENS = 16_000;
const MAX_PAUSES = 5;
const ASK_AGAIN: TurnOutcome = { next: 'go-on', calls: [] };

interface TurnAtHand {
  turn: number;
  transcript: Transcript;
  signal?: AbortSignal;
}

/** Asks the model what to do next. Ends the run if it has finished, or cannot go on. */
export async function takeTurn(
  services: Services,
  run: RunRecord,
  turn: number,
  signal?: AbortSignal,
): Promise<TurnOutcome> {
  const transcript = await services.transcripts.upTo(run, turn);
  requireOrder(isTurnDue(run, transcript, turn));
  const { maxTurns, tools } = transcript.setup;
  const stored = transcript.turn(turn);
  if (!stored && turn - (run.resumed?.turn ?? 0) >= maxTurns) {
    const summary = `The run reached its limit of ${maxTurns} model turns. Retry to go on, or raise the agent's maxTurns.`;
    return end(services, run, { status: 'failed', summary });
  }
  const step = stored ? await settled(services, run, stored) : await ask(services, run, { turn, transcript, signal });
  const { answer, heard } = step.data;
  if (answer.outcome === 'calls') {
    return { next: 'go-on', calls: answer.calls.map((call) => planCall(call, tools, services.catalogue)) };
  }
  const ending = isOverruled(run, step) ? undefined : await endingOf(services, run, answer, { turn, transcript });
  if (!ending || (ending.status === 'done' && !(await services.lifecycle.closeInbox(run, heard)))) return ASK_AGAIN;
  return end(services, run, await withLooseEnds(services, run, transcript, ending));
}

async function ask(
  services: Services,
  run: RunRecord,
  { turn, transcript, signal }: TurnAtHand,
): Promise<StoredStep<TurnData>> {
  const { mesh } = openSession(services.store, run);
  const failure = failureBefore(turn, transcript);
  let conversation = conversationBefore(turn, run, transcript, mesh);
  if (conversation.last && (failure?.cause === 'context_full' || isTooLong(services, conversation))) {
    await compact(services, run, { turn, transcript, conversation, signal });
    conversation = conversationBefore(turn, run, transcript, mesh);
  }
  const { system, tools, tier, briefing } = transcript.setup;
  const inbox = await inboxBy(services, run, turn);
  const prompt = promptFor(inbox, conversation, failure);
  const messages = [...conversation.messages, ...userMessage(conversation.results, prompt)];
  const request: TurnRequest = { kind: 'turn', tier, modelId: run.modelId, system, tools, messages, briefing };
  const live = liveText(services.runs, run._id, turn);
  return askAndStore<Turn, TurnData>(services, run, {
    key: turnKey(turn),
    turn,
    request,
    outputTokens: failure?.cause === 'cut_off' ? undefined : USUAL_OUTPUT_TOKENS,
    signal,
    ask: (model, options) =>
      model.respond(request, { ...options, onText: (delta) => live.add(delta) }).finally(() => live.stop()),
    toStep: ({ answer, fingerprint }) => ({
      shown: {
        kind: 'model',
        label: `Turn ${turn + 1}`,
        input: prompt,
        ...(answer.outcome === 'unusable' ? { text: answer.reason, isError: true } : { text: answer.text }),
      },
      data: { answer, fingerprint, prompt, heard: inbox.length },
    }),
  });
}

function promptFor(inbox: RunRecord['inbox'], { heard, last }: Conversation, failure?: Unusable): string | undefined {
  const news = inbox.slice(heard).map(({ text }) => text);
  if (news.length > 0) return news.join('\n\n');
  return failure?.cause === 'empty' || last?.outcome === 'finished'
    ? 'Go on with the work, or say how it ended.'
    : undefined;
}

function failureBefore(turn: number, transcript: Transcript): Unusable | undefined {
  const answer = transcript.turn(turn - 1)?.data.answer;
  return answer?.outcome === 'unusable' ? answer : undefined;
}

/** How an answer without calls ends the run, or undefined if the model should be asked again. */
async function endingOf(
  services: Services,
  run: RunRecord,
  answer: Turn | Unusable,
  { turn, transcript }: TurnAtHand,
): Promise<Ending | undefined> {
  if (answer.outcome === 'finished') return { status: 'done', summary: answer.text };
  if (answer.outcome !== 'unusable') {
    const recent = Array.from(
      { length: MAX_PAUSES },
      (_, back) => transcript.turn(turn - 1 - back)?.data.answer.outcome,
    );
    const isStuck = recent.every((outcome) => outcome === 'paused');
    return isStuck ? { status: 'failed', summary: 'The model keeps pausing its turn. Retry the run.' } : undefined;
  }
  if (answer.cause === 'empty' && (await services.steps.tally(run)).replies.length > 0) {
    return { status: 'done', summary: 'Answered the sender.' };
  }
  const canMend = answer.again || (answer.cause === 'context_full' && turn > 0);
  return canMend && !failureBefore(turn, transcript) ? undefined : endingFor(answer);
}
