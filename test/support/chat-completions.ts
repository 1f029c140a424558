import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { tokensOf, type Block } from './anthropic-rules.js';
import type { Answer, ApiRequest } from './anthropic.js';
import { sendJson, serve } from './http-server.js';

type Part = { type: string; text?: string; image_url?: { url: string }; file?: { file_data: string } };
export type Schema = Record<string, unknown>;

export interface ChatRequest {
  model: string;
  max_tokens?: number;
  max_completion_tokens?: number;
  reasoning_effort?: string;
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
  tools?: { function: { name: string; description: string; parameters: Schema } }[];
  response_format?: { json_schema: { schema: Schema; strict?: boolean } };
  messages: {
    role: string;
    content: string | Part[] | null;
    tool_call_id?: string;
    tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  }[];
}

export interface Refusal {
  status: number;
  message: string;
  code?: string;
  type?: string;
  headers?: Record<string, string>;
}

/** One service that speaks Chat Completions. */
export interface Flavour {
  /** Why it would refuse the request, if it would. */
  refuse(request: ChatRequest, incoming: IncomingMessage, promptTokens: number): Refusal | false | undefined;
  errorBody(refusal: Refusal): object;
  /** Its own shape for a chunk of the stream. */
  chunks?(chunks: Chunk[], request: ChatRequest): Chunk[];
  /** The limit that it obeys. */
  limitOf?(request: ChatRequest): number | undefined;
  /** Answers what is no request for a completion, such as one for a token. */
  aside?(incoming: IncomingMessage, body: string, response: ServerResponse): boolean;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Chunk = Record<string, any>;

const FINISH_REASONS: Record<string, string> = { max_tokens: 'length', refusal: 'content_filter', end_turn: 'stop' };

export const partsOf = ({ messages }: ChatRequest) =>
  messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));

/** A service on a loopback port. Its script sees each request, and answers it, as that of the Anthropic stand-in does. */
export async function startChat(flavour: Flavour, script: (request: ApiRequest) => Answer | Promise<Answer>) {
  const requests: ApiRequest[] = [];
  const received: { body: ChatRequest; headers: IncomingMessage['headers'] }[] = [];
  const refusals: string[] = [];

  const server = await serve(async (incoming, response) => {
    const raw = await text(incoming);
    if (flavour.aside?.(incoming, raw, response)) return;
    const body = JSON.parse(raw) as ChatRequest;
    received.push({ body, headers: incoming.headers });
    const request = asMessages(body);
    const blocks = [...(request.system ?? []), ...request.messages.flatMap(({ content }) => content)];
    const promptTokens = [...blocks, ...(request.tools ?? [])].reduce((sum, block) => sum + tokensOf(block), 0);
    const refuse = (refusal: Refusal) =>
      sendJson(response, refusal.status, flavour.errorBody(refusal), refusal.headers);

    const refusal = flavour.refuse(body, incoming, promptTokens);
    if (refusal) return (refusals.push(refusal.message), refuse(refusal));
    requests.push(request);
    const answer = await script(request);
    const { status, type, message = type, errorCode: code, headers } = answer.failure ?? { status: 0, type: '' };
    if (answer.failure && !answer.midStream) return refuse({ status, message, code, headers });

    const limit = flavour.limitOf ? flavour.limitOf(body) : (body.max_completion_tokens ?? body.max_tokens);
    const chunks = chunksOf(body, answer, promptTokens, limit);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const chunk of flavour.chunks?.(chunks, body) ?? chunks) response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    if (answer.failure) response.end(`data: ${JSON.stringify({ error: { message, type: 'server_error' } })}\n\n`);
    else if (answer.midStream) response.write('\n', () => response.destroy());
    else response.end('data: [DONE]\n\n');
  });
  return { ...server, requests, received, refusals };
}

function asMessages({ model, messages, tools, response_format, ...limits }: ChatRequest): ApiRequest {
  const merged: ApiRequest['messages'] = [];
  for (const message of messages.filter(({ role }) => role !== 'system')) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    if (merged.at(-1)?.role !== role) merged.push({ role, content: [] });
    merged.at(-1)!.content.push(...blocksOf(message));
  }
  return {
    model,
    max_tokens: limits.max_completion_tokens ?? limits.max_tokens ?? 4096,
    system: messages.filter(({ role }) => role === 'system').flatMap(blocksOf),
    tools: tools?.map(({ function: { name, description, parameters } }) => ({
      ...{ name, description },
      input_schema: parameters,
    })),
    output_config: response_format && { format: { schema: response_format.json_schema.schema } },
    messages: merged,
  };
}

function blocksOf({ content, tool_call_id, tool_calls = [] }: ChatRequest['messages'][number]): Block[] {
  if (tool_call_id) return [{ type: 'tool_result', tool_use_id: tool_call_id, content: content as string }];
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
  return [
    ...parts.map(({ type, text: words, image_url, file }: Part) => {
      const [, media_type, data] = /^data:(.*);base64,(.*)$/.exec(image_url?.url ?? file?.file_data ?? '') ?? [];
      return data ? { type: file ? 'document' : 'image', source: { media_type, data } } : { type, text: words };
    }),
    ...tool_calls.map(({ id, function: call }) => ({
      ...{ type: 'tool_use', id, name: call.name },
      input: JSON.parse(call.arguments),
    })),
  ] as Block[];
}

function chunksOf(request: ChatRequest, answer: Answer, promptTokens: number, limit = Infinity): Chunk[] {
  const content = answer.content ?? [];
  const calls = content.filter(({ type }) => type === 'tool_use');
  const halves = (whole: string) => [whole.slice(0, whole.length >> 1), whole.slice(whole.length >> 1)];
  const deltas = [
    { role: 'assistant', content: '' },
    ...content.flatMap(({ text: words }) => (words ? halves(words) : [])).map((piece) => ({ content: piece })),
    ...calls.flatMap(({ name, input }, index) => [
      { tool_calls: [{ index, id: `call_${randomUUID().slice(0, 23)}`, function: { name, arguments: '' } }] },
      // Input that is text stands for what a model wrote, JSON or not.
      ...halves(typeof input === 'string' ? input : JSON.stringify(input)).map((piece) => ({
        tool_calls: [{ index, function: { arguments: piece } }],
      })),
    ]),
  ];
  const chunks: Chunk[] = deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] }));
  if (answer.midStream) return answer.atOnce ? [] : chunks;

  const tokens = content.reduce((sum, block) => sum + tokensOf(block), 0);
  const given = FINISH_REASONS[answer.stopReason ?? ''];
  const finish_reason = tokens > limit ? 'length' : (given ?? (calls.length > 0 ? 'tool_calls' : 'stop'));
  const usage = {
    prompt_tokens: answer.usage?.input_tokens ?? promptTokens,
    completion_tokens: answer.usage?.output_tokens ?? Math.min(tokens, limit),
  };
  chunks.push({ choices: [{ index: 0, delta: {}, finish_reason }] });
  return request.stream_options?.include_usage ? [...chunks, { choices: [], usage }] : hidden(chunks, usage);
}

/** For a service that gives its count unasked. JSON leaves it out. */
function hidden(chunks: Chunk[], usage: object): Chunk[] {
  Object.defineProperty(chunks.at(-1), 'count', { value: usage });
  return chunks;
}
