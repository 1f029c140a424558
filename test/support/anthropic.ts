import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { faultOf, prefixesOf, signatureOf, tokensOf } from './anthropic-rules.js';
import type { ApiRequest, Block, Prefix } from './anthropic-rules.js';
import { isSorting, sortingAnswer } from './answers.js';
import { sendJson, serve } from './http-server.js';

export type { ApiRequest } from './anthropic-rules.js';

interface Failure {
  status: number;
  type: string;
  message?: string;
  errorCode?: string;
  headers?: Record<string, string>;
}

export interface Answer {
  content?: Block[];
  /** By default `tool_use` if there are calls, else `end_turn`. */
  stopReason?: string;
  stopDetails?: object;
  /** In place of the counted ones. */
  usage?: { input_tokens?: number; output_tokens?: number };
  failure?: Failure;
  /** Fails after the 200: with `failure` as an `error` event, or else by dropping the connection. */
  midStream?: boolean;
  /** With `midStream`: before the message starts. */
  atOnce?: boolean;
}

export interface AnthropicStandIn {
  url: string;
  /** Those that passed the API's rules, in order. */
  requests: ApiRequest[];
  /** Why the others got a 400. */
  refusals: string[];
  close(): Promise<void>;
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};
const MIN_CACHED_TOKENS = 512;
const CACHE_LOOKBACK_BLOCKS = 20;

export function say(words: string): Answer {
  return { content: [{ type: 'text', text: words }] };
}

export function use(name: string, input: unknown): Answer {
  return { content: [{ type: 'tool_use', name, input }] };
}

/** Several answers as one turn, such as parallel calls. */
export function together(...answers: Answer[]): Answer {
  return { content: answers.flatMap(({ content }) => content ?? []) };
}

/** The answer to a request for which `asksPurpose` holds. */
export function choose(purpose: string): Answer {
  return say(sortingAnswer({ reason: 'It reads that way.', purpose }));
}

export function fail(status: number, more: Partial<Failure> = {}): Answer {
  return { failure: { status, type: ERROR_TYPES[status] ?? 'api_error', ...more } };
}

/** The ways in which the API says that there is no money. The first three are plain 400s without a code. */
export const OUT_OF_MONEY = {
  credit: fail(400, {
    message:
      'Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing to upgrade or purchase credits.',
  }),
  ownLimit: fail(400, {
    message: 'You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC.',
  }),
  workspaceLimit: fail(400, { message: 'You have reached your specified workspace API usage limits.' }),
  billing: fail(402),
  tierLimit: fail(429, { errorCode: 'enforced_spend_limit_reached' }),
  contractLimit: fail(429, { errorCode: 'contract_spend_limit_reached' }),
};

export function asksPurpose(request: ApiRequest): boolean {
  return isSorting(request);
}

/** How many turns the model has had in this conversation. */
export function turnOf(request: ApiRequest): number {
  return request.messages.filter(({ role }) => role === 'assistant').length;
}

/** The tool results that the request ends with. */
export function resultsOf(request: ApiRequest): string[] {
  return (request.messages.at(-1)?.content ?? []).flatMap((block) => block.content ?? []);
}

/**
 * The Messages API on a loopback port. Like the current models, it opens each turn with a signed thinking block, which
 * has to come back in an unchanged conversation. With `apiKey`, it refuses any other.
 */
export async function startAnthropic(
  script: (request: ApiRequest) => Answer | Promise<Answer>,
  { apiKey }: { apiKey?: string } = {},
): Promise<AnthropicStandIn> {
  const requests: ApiRequest[] = [];
  const refusals: string[] = [];
  const cache = new Set<string>();
  const pauses = new Set<string>();

  const server = await serve(async (incoming, response) => {
    if (incoming.method !== 'POST' || incoming.url !== '/v1/messages') return sendFailure(response, fail(404));
    const key = incoming.headers.authorization?.replace('Bearer ', '') ?? incoming.headers['x-api-key'];
    if (!key || (apiKey && key !== apiKey)) return sendFailure(response, fail(401));
    const body = await text(incoming);
    if (Buffer.byteLength(body) > 32_000_000) return sendFailure(response, fail(413));

    const request = JSON.parse(body) as ApiRequest;
    const prefixes = prefixesOf(request);
    const last = request.messages.at(-1);
    const isPrefill = last?.role === 'assistant' && !pauses.has(last.content[0]?.signature ?? '');
    const fault = isPrefill ? 'messages must end on a user turn' : faultOf(request, prefixes);
    if (fault) {
      refusals.push(fault);
      return sendFailure(response, fail(400), fault);
    }

    requests.push(request);
    const answer = await script(request);
    if (answer.failure && !answer.midStream) return sendFailure(response, answer);
    const signature = signatureOf(prefixes.at(-1)?.hash, '');
    if (answer.stopReason === 'pause_turn') pauses.add(signature);
    const message = messageOf(request, answer, signature, countInput(request.model, prefixes, cache));
    return request.stream ? stream(response, message, answer) : sendJson(response, 200, message);
  });
  return { ...server, requests, refusals };
}

export function countInput(model: string, prefixes: Prefix[], cache: Set<string>) {
  const marks = prefixes.flatMap(({ block, tokens }, index) =>
    block.cache_control && tokens >= MIN_CACHED_TOKENS ? index : [],
  );
  const reachable = marks.flatMap((mark) => prefixes.slice(Math.max(0, mark - CACHE_LOOKBACK_BLOCKS), mark + 1));
  const read = Math.max(0, ...reachable.filter(({ hash }) => cache.has(model + hash)).map(({ tokens }) => tokens));
  const cached = prefixes[marks.at(-1) ?? -1]?.tokens ?? 0;
  for (const mark of marks) cache.add(model + prefixes[mark]!.hash);
  return {
    input_tokens: prefixes.at(-1)!.tokens - cached,
    cache_creation_input_tokens: cached - read,
    cache_read_input_tokens: read,
  };
}

export function messageOf(
  request: ApiRequest,
  answer: Answer,
  signature: string,
  input: ReturnType<typeof countInput>,
) {
  const content: Block[] = [
    { type: 'thinking', thinking: '', signature },
    ...(answer.content ?? []).map((block) =>
      block.type === 'tool_use' ? { id: `toolu_${randomUUID().replaceAll('-', '')}`, ...block } : block,
    ),
  ];
  const tokens = content.reduce((sum, block) => sum + tokensOf(block), 0);
  const naturalEnd = content.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn';
  return {
    id: `msg_${randomUUID()}`,
    type: 'message',
    role: 'assistant',
    model: request.model,
    content,
    stop_reason: tokens > request.max_tokens ? 'max_tokens' : (answer.stopReason ?? naturalEnd),
    stop_details: answer.stopDetails ?? null,
    stop_sequence: null,
    usage: { ...input, output_tokens: Math.min(tokens, request.max_tokens), ...answer.usage },
  };
}

export function stream(response: ServerResponse, message: ReturnType<typeof messageOf>, answer: Answer): void {
  const send = (type: string, data: object = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const { content, stop_reason, stop_details, usage } = message;

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  // The output is counted only at the end.
  const begun = { content: [], stop_reason: null, stop_details: null, usage: { ...usage, output_tokens: 1 } };
  if (!answer.atOnce) send('message_start', { message: { ...message, ...begun } });
  send('ping');
  (answer.atOnce ? [] : content).forEach((block, index) => {
    const { start, deltas } = piecesOf(block);
    send('content_block_start', { index, content_block: start });
    for (const delta of deltas) send('content_block_delta', { index, delta });
    send('content_block_stop', { index });
  });
  if (answer.midStream && !answer.failure) return void response.write('\n', () => response.destroy());
  if (answer.failure) send('error', errorBody(answer.failure));
  else {
    send('message_delta', { delta: { stop_reason, stop_details, stop_sequence: null }, usage });
    send('message_stop');
  }
  response.end();
}

function piecesOf(block: Block): { start: Block; deltas: object[] } {
  const halves = (whole: string) => [whole.slice(0, whole.length >> 1), whole.slice(whole.length >> 1)];
  switch (block.type) {
    case 'text':
      return {
        start: { ...block, text: '' },
        deltas: halves(block.text ?? '').map((piece) => ({ type: 'text_delta', text: piece })),
      };
    case 'tool_use':
      return {
        start: { ...block, input: {} },
        deltas: halves(JSON.stringify(block.input)).map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
      };
    case 'thinking':
      return { start: { ...block, signature: '' }, deltas: [{ type: 'signature_delta', signature: block.signature }] };
    default:
      return { start: block, deltas: [] };
  }
}

function errorBody({ type, errorCode, message: given }: Failure, message = given ?? type): object {
  return { type: 'error', error: { type, message, details: errorCode && { error_code: errorCode } } };
}

function sendFailure(response: ServerResponse, { failure }: Answer, message?: string): void {
  const headers = { 'request-id': 'req_stand_in', ...failure!.headers };
  sendJson(response, failure!.status, errorBody(failure!, message), headers);
}
