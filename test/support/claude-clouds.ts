// The clouds that serve Claude, each in front of the Anthropic stand-in. No rule was tried against a real service.
// Addresses, bodies, credentials and framing are those of Anthropic's SDK for the cloud.
// A plain link is the maker's own page, in some cases read as a copy or a quotation. "Reported" marks a rule known only
// from a user's issue or pull request, and "Unconfirmed" one for which neither was found.
// Unconfirmed throughout: the shape of each cloud's errors, and their words where no report is cited.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { startAnthropic, type Answer, type ApiRequest } from './anthropic.js';
import { APP, ENTRA_TOKEN_PATH, grantToken, KEY } from './chat-services.js';
import { sendJson, serve } from './http-server.js';

type Body = ApiRequest & { anthropic_version?: string };

export interface Cloud {
  /** The model that the request is for, if its address and body are as they should be. */
  modelOf(incoming: IncomingMessage, body: Body): string | false | undefined;
  admits(incoming: IncomingMessage): boolean;
  /** https://platform.claude.com/docs/en/api/overview#request-size-limits */
  maxBytes: number;
  /** What it takes as `anthropic_version`, if that belongs in the body. */
  versions?: string[];
  refuse?(body: Body): string | false | undefined;
  errorBody?(status: number, message: string): object;
  /** In place of server-sent events. */
  frame?(event: { type: string; error?: { message: string } }): Buffer;
  aside?(incoming: IncomingMessage, body: string, response: ServerResponse): boolean;
}

/**
 * Five megabytes as base64 on Bedrock: https://platform.claude.com/docs/en/build-with-claude/vision
 * For Vertex the page said five and now says ten. Unconfirmed for Foundry. All are held to five here.
 */
const hasLargePicture = ({ messages }: Body) =>
  messages.some(({ content }) => content.some(({ type, source }) => type === 'image' && source!.data.length > 5e6));

export async function startCloud(cloud: Cloud, script: (request: ApiRequest) => Answer | Promise<Answer>) {
  const claude = await startAnthropic(script);
  const received: { headers: IncomingMessage['headers'] }[] = [];
  const front = await serve(async (incoming, response) => {
    const raw = await text(incoming);
    if (cloud.aside?.(incoming, raw, response)) return;
    received.push({ headers: incoming.headers });
    const refuse = (status: number, message: string, headers = {}) =>
      sendJson(response, status, cloud.errorBody?.(status, message) ?? { type: 'error', error: { message } }, headers);
    if (!cloud.admits(incoming)) return refuse(401, 'The credentials are not valid.');
    if (Buffer.byteLength(raw) > cloud.maxBytes)
      return (claude.refusals.push('The request is too large.'), refuse(413, 'The request is too large.'));
    const body = JSON.parse(raw) as Body;
    const model = cloud.modelOf(incoming, body);
    if (!model || model.includes('unknown')) return refuse(404, 'The model was not found.');
    const { anthropic_version: version = '' } = body;
    const fault =
      (cloud.versions?.includes(version) === false && `Invalid API version: ${version}`) ||
      cloud.refuse?.(body) ||
      (hasLargePicture(body) && 'image exceeds 5 MB maximum');
    if (fault) return (claude.refusals.push(fault), refuse(400, fault));

    const answer = await fetch(`${claude.url}/v1/messages`, {
      ...{ method: 'POST', headers: { 'x-api-key': 'inner' } },
      body: JSON.stringify({ ...body, model, stream: true }),
    });
    if (!answer.ok) {
      const wait = answer.headers.get('retry-after');
      return refuse(answer.status, (await answer.json()).error.message, wait ? { 'retry-after': wait } : {});
    }
    const type = cloud.frame ? 'application/vnd.amazon.eventstream' : 'text/event-stream';
    response.writeHead(200, { 'content-type': type }).flushHeaders();
    let rest = '';
    for await (const piece of answer.body!.pipeThrough(new TextDecoderStream())) {
      const events = (rest + piece).split('\n\n');
      rest = events.pop()!;
      for (const event of events) {
        const framed = cloud.frame?.(JSON.parse(event.split('data: ')[1]!)) ?? `${event}\n\n`;
        await new Promise((written) => response.write(framed, written));
      }
    }
    response.end();
  });
  return { ...claude, received, url: front.url, close: () => Promise.all([front.close(), claude.close()]) };
}

const signedFor = (service: string) => (incoming: IncomingMessage) =>
  new RegExp(
    `^(Bearer ${KEY}|AWS4-HMAC-SHA256 Credential=${APP.id}/\\d{8}/eu-west-1/${service}/aws4_request, .*)$`,
  ).test(incoming.headers.authorization ?? '');

/** https://docs.aws.amazon.com/bedrock/latest/userguide/inference-messages-api.html */
export const BEDROCK_MANTLE: Cloud = {
  admits: signedFor('bedrock-mantle'),
  maxBytes: 20e6,
  modelOf: ({ url }, { model }) => url === '/anthropic/v1/messages' && model.startsWith('anthropic.') && model,
  // No structured outputs: https://platform.claude.com/docs/en/build-with-claude/claude-in-amazon-bedrock
  // The words are reported, of the runtime, in https://github.com/vectorize-io/hindsight/issues/3300
  refuse: ({ output_config }) => output_config?.format && 'output_config.format: Extra inputs are not permitted',
};

export const BEDROCK_RUNTIME: Cloud = {
  admits: signedFor('bedrock'),
  maxBytes: 20e6,
  // Unconfirmed by a page of AWS: the first is the one in common use, and the second is what the SDK sends.
  // The refusal of another is reported in https://github.com/boto/boto3/issues/4218
  versions: ['bedrock-2023-05-31', '2026-10-21'],
  modelOf: ({ url }, body) => !body.model && /^\/model\/(.*)\/invoke-with-response-stream$/.exec(url!)?.[1],
  errorBody: (_status, message) => ({ message }),
  // AWS describes the framing for another service: https://docs.aws.amazon.com/lexv2/latest/dg/event-stream-encoding.html
  frame(event) {
    const kind = event.error
      ? { ':message-type': 'exception', ':exception-type': 'internalServerException' }
      : { ':message-type': 'event', ':event-type': 'chunk' };
    const headers = Buffer.concat(
      Object.entries(kind).map(([name, value]) =>
        Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]),
      ),
    );
    const bytes = Buffer.from(JSON.stringify(event)).toString('base64');
    const payload = Buffer.from(JSON.stringify(event.error ?? { bytes }));
    const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
    const checked = (...parts: Buffer[]) => Buffer.concat([...parts, word(crc32(Buffer.concat(parts)))]);
    return checked(checked(word(16 + headers.length + payload.length), word(headers.length)), headers, payload);
  },
};

/** https://platform.claude.com/docs/en/build-with-claude/claude-on-vertex-ai */
export const VERTEX: Cloud = {
  // The token exchange of RFC 8693, as Google's workload identity federation has it.
  aside({ url }, body, response) {
    if (url !== '/v1/token') return false;
    if (new URLSearchParams(body).get('subject_token') !== APP.assertion)
      sendJson(response, 400, { error: 'invalid_grant', error_description: 'The subject token is not valid.' });
    else sendJson(response, 200, { access_token: 'from-google', token_type: 'Bearer', expires_in: 3599 });
    return true;
  },
  admits: ({ headers }) => headers.authorization === 'Bearer from-google',
  modelOf: ({ url }, body) =>
    !body.model &&
    /^\/v1\/projects\/ours\/locations\/eu\/publishers\/anthropic\/models\/(.*):streamRawPredict$/.exec(url!)?.[1],
  maxBytes: 30e6,
  // https://platform.claude.com/docs/zh-CN/build-with-claude/claude-models-on-google-cloud/google-managed
  versions: ['vertex-2023-10-16', '2026-10-21'],
  // An organisation's policy may forbid structured outputs. Reported: https://github.com/Menci/Floway/pull/271
  refuse: ({ output_config }) =>
    output_config?.format &&
    'Organization Policy constraint constraints/vertexai.allowedPartnerModelFeatures violated for projects/1',
  errorBody: (code, message) => [{ error: { code, message } }],
};

/** https://platform.claude.com/docs/en/build-with-claude/claude-in-microsoft-foundry */
export const FOUNDRY: Cloud = {
  aside: ({ url }, body, response) => url === ENTRA_TOKEN_PATH && grantToken(body, response),
  admits: ({ headers }) =>
    headers['x-api-key'] === KEY || headers.authorization === 'Bearer for:https://ai.azure.com/.default',
  modelOf: ({ url }, { model }) => url === '/anthropic/v1/messages' && model,
  maxBytes: 32e6,
  errorBody: (code, message) => ({ error: { code: String(code), message } }),
};
