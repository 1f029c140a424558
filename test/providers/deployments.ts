// Every way to be served a model: its stand-in, and the settings that lead there.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Attachment, Message, Turn, TurnRequest } from '../../src/providers/model.js';
import { readSettings } from '../../src/runtime/settings.js';
import { startAnthropic, type Answer, type ApiRequest } from '../support/anthropic.js';
import { startChat, type Flavour } from '../support/chat-completions.js';
import { APP, AZURE, DATABRICKS, KEY, LLAMA_CPP, OLLAMA, OPENAI, VLLM } from '../support/chat-services.js';
import { BEDROCK_MANTLE, BEDROCK_RUNTIME, FOUNDRY, startCloud, VERTEX, type Cloud } from '../support/claude-clouds.js';

export type Script = (request: ApiRequest) => Answer | Promise<Answer>;

export interface Deployment {
  model: string;
  start(
    script: Script,
  ): Promise<{ url: string; requests: ApiRequest[]; refusals: string[]; close(): Promise<unknown> }>;
  /** With `wrong`, the secret in them is. */
  settings(url: string, wrong?: string): Record<string, string>;
  /** The setting that a refused key leads to. Absent if the service takes no key. */
  secret?: string;
  seesPdfs?: boolean;
  isFree?: boolean;
}

function fileOf(content: string): string {
  const path = join(mkdtempSync(join(tmpdir(), 'identity-')), 'file');
  writeFileSync(path, content);
  return path;
}

const chat = (flavour: Flavour) => (script: Script) => startChat(flavour, script);
const cloud = (front: Cloud) => ({ seesPdfs: true, start: (script: Script) => startCloud(front, script) });
const entra = (url: string) => ({ AZURE_AUTHORITY_HOST: url, AZURE_TENANT_ID: 'the-tenant', AZURE_CLIENT_ID: APP.id });
const own = (flavour: Flavour, model: string): Deployment => ({
  ...{ model, start: chat(flavour), isFree: true },
  settings: (url) => ({ OPENAI_BASE_URL: `${url}/v1` }),
});

export const DEPLOYMENTS: Record<string, Deployment> = {
  Anthropic: {
    ...{ model: 'claude-sonnet-5-6', secret: 'ANTHROPIC_API_KEY', seesPdfs: true },
    start: (script) => startAnthropic(script, { apiKey: KEY }),
    settings: (url, key = KEY) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key }),
  },
  'Bedrock by a token': {
    ...{ ...cloud(BEDROCK_MANTLE), model: 'bedrock/anthropic.claude-sonnet-5-6', secret: 'AWS_BEARER_TOKEN_BEDROCK' },
    settings: (url, key = KEY) => ({
      ...{ AWS_REGION: 'eu-west-1', AWS_BEARER_TOKEN_BEDROCK: key },
      ANTHROPIC_BEDROCK_MANTLE_BASE_URL: `${url}/anthropic`,
    }),
  },
  "Bedrock's runtime by AWS keys": {
    ...{ ...cloud(BEDROCK_RUNTIME), model: 'bedrock/eu.anthropic.claude-sonnet-5-6', secret: 'AWS_ACCESS_KEY_ID' },
    settings: (url, id = APP.id) => ({
      ...{ AWS_REGION: 'eu-west-1', AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: APP.secret },
      ANTHROPIC_BEDROCK_BASE_URL: url,
    }),
  },
  Vertex: {
    ...{ ...cloud(VERTEX), model: 'vertex/claude-sonnet-5-6', secret: 'GOOGLE_APPLICATION_CREDENTIALS' },
    settings: (url, assertion = APP.assertion) => ({
      ...{ CLOUD_ML_REGION: 'eu', ANTHROPIC_VERTEX_PROJECT_ID: 'ours', ANTHROPIC_VERTEX_BASE_URL: `${url}/v1` },
      GOOGLE_APPLICATION_CREDENTIALS: fileOf(
        JSON.stringify({
          ...{ type: 'external_account', audience: 'the-pool', token_url: `${url}/v1/token` },
          subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
          credential_source: { file: fileOf(assertion) },
        }),
      ),
    }),
  },
  'Foundry by a key': {
    ...{ ...cloud(FOUNDRY), model: 'foundry/claude-sonnet-5-6', secret: 'ANTHROPIC_FOUNDRY_API_KEY' },
    settings: (url, key = KEY) => ({ ANTHROPIC_FOUNDRY_BASE_URL: `${url}/anthropic`, ANTHROPIC_FOUNDRY_API_KEY: key }),
  },
  'Foundry by Entra': {
    ...{ ...cloud(FOUNDRY), model: 'foundry/our-claude', secret: 'AZURE_CLIENT_SECRET' },
    settings: (url, secret = APP.secret) => ({
      ...{ ...entra(url), AZURE_CLIENT_SECRET: secret },
      ANTHROPIC_FOUNDRY_BASE_URL: `${url}/anthropic`,
    }),
  },
  OpenAI: {
    ...{ model: 'openai/gpt-5.6-terra', start: chat(OPENAI), secret: 'OPENAI_API_KEY', seesPdfs: true },
    settings: (url, key = KEY) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key }),
  },
  'Azure by a key': {
    ...{ model: 'azure/gpt-5-mini', start: chat(AZURE), secret: 'AZURE_OPENAI_API_KEY' },
    settings: (url, key = KEY) => ({ AZURE_OPENAI_ENDPOINT: `${url}/openai/v1/`, AZURE_OPENAI_API_KEY: key }),
  },
  "Azure's dated API by an app's secret": {
    ...{ model: 'azure/our-model', start: chat(AZURE), secret: 'AZURE_CLIENT_SECRET' },
    settings: (url, secret = APP.secret) => ({
      ...{ ...entra(url), AZURE_CLIENT_SECRET: secret },
      ...{ AZURE_OPENAI_ENDPOINT: url, OPENAI_API_VERSION: '2024-10-21' },
    }),
  },
  'Azure by a workload identity': {
    ...{ model: 'azure/our-model', start: chat(AZURE), secret: 'AZURE_CLIENT_ID' },
    settings: (url, assertion = APP.assertion) => ({
      ...{ ...entra(url), AZURE_FEDERATED_TOKEN_FILE: fileOf(`${assertion}\n`) },
      AZURE_OPENAI_ENDPOINT: url,
    }),
  },
  'Databricks by a token': {
    ...{ model: 'databricks/databricks-claude-sonnet-5-6', start: chat(DATABRICKS), secret: 'DATABRICKS_TOKEN' },
    settings: (url, key = KEY) => ({ DATABRICKS_HOST: `${url}/?o=1`, DATABRICKS_TOKEN: key }),
  },
  'Databricks by a principal': {
    ...{ model: 'databricks/our-endpoint', start: chat(DATABRICKS), secret: 'DATABRICKS_CLIENT_SECRET' },
    settings: (url, secret = APP.secret) => ({
      ...{ DATABRICKS_HOST: url, DATABRICKS_CLIENT_ID: APP.id },
      DATABRICKS_CLIENT_SECRET: secret,
    }),
  },
  Ollama: own(OLLAMA, 'openai/qwen3:8b'),
  'llama.cpp': own(LLAMA_CPP, 'openai/gpt-oss-20b'),
  vLLM: own(VLLM, 'openai/Qwen/Qwen3-32B'),
};

export function modelFrom(env: Record<string, string>) {
  return readSettings(env).providers.serving!.chainFor({ tier: 'standard' })[0];
}

export const OPTIONS = { maxOutputTokens: 16_000 };
export const OPENING: Message = { role: 'user', text: 'Look it up.' };

export function turn(messages: Message[] = [OPENING]): TurnRequest {
  const tools = [{ name: 'Get', description: 'Reads.', inputSchema: { type: 'object' } }];
  return { tier: 'standard', system: 'Be careful. '.repeat(300), tools, messages };
}

/** The conversation with a turn, as it comes back from storage, and the results of its calls. */
export function continued(messages: Message[], answer: unknown, text = 'Found.'): Message[] {
  const { calls, ...rest } = JSON.parse(JSON.stringify(answer)) as Turn;
  const results = calls.map(({ id }) => ({ callId: id, text, isError: true }));
  return [...messages, { role: 'assistant', text: rest.text, calls, native: rest.native }, { role: 'user', results }];
}

export const file = (name: string, mediaType: string, data: Buffer): Attachment => ({
  ...{ name, mediaType, size: data.length },
  read: async () => data,
});

export const gif = (side: number) =>
  Buffer.concat([Buffer.from('GIF89a'), Buffer.from(new Uint16Array([side, 1, 0, 0]).buffer)]);

/** The head of a PNG of one pixel, filled up to the size. */
export const png = (bytes = 33) =>
  Buffer.concat([Buffer.from('89504e470d0a1a0a0000000d494844520000000100000001', 'hex')], bytes);
