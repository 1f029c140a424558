// The next best thing, for a model that cannot be given a format or tools: both are put into words.
import { z } from 'zod';
import { parseJson, type JsonObject } from '../common/json.js';
import type { Message, TurnRequest } from './model.js';
import { EMPTY, fault, type Answer, type Fault } from './provider.js';
import { newCallId } from './wire.js';

const HOW_TO_CALL = `Write each of your turns as one JSON object, with nothing before or after it:
{"text": "what you have to say", "calls": [{"name": "a tool's name", "input": {…}}]}
The calls are made, and their results come in the next message. When you have finished, leave "calls" empty.
These are your tools:`;

const FENCE = /^```(json)?|```$/g;

const turnInWords = z.object({
  text: z.string().nullish(),
  calls: z.array(z.object({ name: z.string(), input: z.record(z.string(), z.unknown()).default({}) })).nullish(),
});

export function describeFormat(format: JsonObject): string {
  return `Answer with one JSON object that follows this schema, and nothing else:\n${JSON.stringify(format)}`;
}

export function withFormatInWords({ format, ...request }: TurnRequest): TurnRequest {
  return format ? { ...request, system: `${request.system}\n\n${describeFormat(format)}` } : request;
}

export function withToolsInWords({ system, tools, messages, ...request }: TurnRequest): TurnRequest {
  return {
    ...request,
    system: [system, HOW_TO_CALL, ...tools.map((tool) => JSON.stringify(tool))].join('\n\n'),
    tools: [],
    messages: messages.map(inWords),
  };
}

function inWords(message: Message): Message {
  if (message.role === 'assistant') {
    const calls = message.calls.map(({ name, input }) => ({ name, input }));
    return { role: 'assistant', text: JSON.stringify({ text: message.text, calls }), calls: [] };
  }
  const { results = [], text, attachments } = message;
  const answers = results.map(({ text: result, isError }) => (isError ? { error: result } : { result }));
  const said = answers.length > 0 && `The results of your calls, in order: ${JSON.stringify(answers)}`;
  return { role: 'user', text: [said, text].filter(Boolean).join('\n\n'), attachments };
}

/** Only a turn that is JSON as a whole makes calls, so that none is made of words that it quotes. */
export function readCallsInWords(answer: Answer | Fault): Answer | Fault {
  if (answer.outcome !== 'finished') return answer;
  const turn = turnInWords.safeParse(parseJson(answer.text.replace(FENCE, ''))).data;
  if (!turn || (turn.text === undefined && turn.calls === undefined)) {
    const isBotched = /"(calls|input)"\s*:/.test(answer.text);
    return isBotched ? fault('malformed', 'The model did not write its calls in the agreed form.', true) : answer;
  }
  const [text, calls] = [turn.text?.trim() ?? '', (turn.calls ?? []).map((call) => ({ id: newCallId(), ...call }))];
  if (calls.length > 0) return { outcome: 'calls', text, calls };
  return text ? { outcome: 'finished', text, calls } : EMPTY;
}
