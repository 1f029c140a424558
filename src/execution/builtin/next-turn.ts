import type { CallResult, Message, ToolCall, Turn, TurnRequest } from '../../providers/model.js';
import type { Work } from './calls.js';
import { Procedure } from './procedure.js';

const WITHOUT_MODEL = `No language model is set up, so I cannot answer free text. These work without one:

- A skill that has steps. Type / and its name, with the space or the record that it serves as the context.
- Mail to a mailbox whose instructions have steps.
- Searching, reading and editing, in the portal, on the command line and over MCP.

To talk freely, set ANTHROPIC_API_KEY and start Meshflow again.`;

/** Replays the run from its start on the results so far, and returns the first turn that has none yet. */
export function nextTurn(request: TurnRequest): Pick<Turn, 'outcome' | 'text' | 'calls'> {
  const work = run(request);
  let state = work.next([]);
  for (const results of resultsSoFar(request.messages)) {
    if (!state.done) state = work.next(results);
  }
  if (state.done) return { outcome: 'finished', text: state.value, calls: [] };
  const calls = state.value.map((call, index) => ({ id: `call_${request.messages.length}_${index}`, ...call }));
  return { outcome: 'calls', text: '', calls };
}

function* run({ briefing = { facts: {}, thread: [] }, tools }: TurnRequest): Work<string> {
  const isMail = tools.some(({ name }) => name === 'Reply');
  const { procedure } = briefing;
  if (!procedure) return isMail ? yield* escalate('There are no instructions for this message.') : WITHOUT_MODEL;

  const ending = yield* new Procedure(briefing).follow(procedure);
  if (ending?.kind === 'escalate') return yield* escalate(ending.text);
  if (!isMail) return ending?.text || `Followed the steps of ${procedure.path}.`;
  if (!ending) return yield* escalate(`The steps of ${procedure.path} ended without a reply.`);

  const [result] = yield [{ name: 'Reply', input: { body: ending.text } }];
  return result?.isError ? yield* escalate(`Reply failed. ${result.text}`) : ending.text;
}

function* escalate(reason: string): Work<string> {
  yield [{ name: 'Escalate', input: { reason } }];
  return reason;
}

/** The results of each turn, in the order of that turn's calls. */
function resultsSoFar(messages: Message[]): CallResult[][] {
  const results = messages.flatMap((message) => (message.role === 'user' ? (message.results ?? []) : []));
  const resultOf = ({ id }: ToolCall): CallResult =>
    results.find(({ callId }) => callId === id) ?? { callId: id, text: 'It gave no result.', isError: true };
  return messages.flatMap((message) =>
    message.role === 'assistant' && message.calls.length > 0 ? [message.calls.map(resultOf)] : [],
  );
}
