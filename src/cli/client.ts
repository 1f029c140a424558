import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, MeshflowError, messageOf, type ErrorCode } from '../common/errors.js';
import { isObject } from '../common/json.js';
import type { Page } from '../common/page.js';
import type { MeshNode } from '../mesh/node.js';
import { DEFAULT_DATA_FOLDER, readServerFile } from '../runtime/data-folder.js';

const PAGE_SIZE = 200;

export interface RequestOptions {
  query?: Record<string, string | number | boolean | undefined>;
  json?: unknown;
  body?: RequestInit['body'];
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export interface ServerAddress {
  url: string;
  token: string;
}

/** Talks to a running server. It waits out a rate limit, and throws any other problem as a `MeshflowError`. */
export class Client {
  constructor(readonly server: ServerAddress) {}

  async json<Answer>(method: string, path: string, options?: RequestOptions): Promise<Answer> {
    const response = await this.send(method, path, options);
    return (response.status === 204 ? undefined : await response.json()) as Answer;
  }

  /** Undefined if there is none that the caller may read. */
  async node(path: string): Promise<MeshNode | undefined> {
    try {
      return await this.json<MeshNode>('GET', `/api/nodes/${encodePath(path)}`);
    } catch (error) {
      if (hasCode(error, 'not_found')) return undefined;
      throw error;
    }
  }

  /** Follows the cursors of a listing until it has `limit` items. `next` is set if there are more. */
  async list<Item>(path: string, query: RequestOptions['query'], limit = Infinity): Promise<Page<Item>> {
    const items: Item[] = [];
    let next: string | undefined;
    do {
      const paging = { cursor: next, limit: Math.min(PAGE_SIZE, limit - items.length) };
      const page = await this.json<Page<Item>>('GET', path, { query: { ...query, ...paging } });
      items.push(...page.items);
      next = page.next;
    } while (next && items.length < limit);
    return { items, next };
  }

  async send(method: string, path: string, options: RequestOptions = {}): Promise<Response> {
    const response = await this.fetch(method, path, options);
    if (response.ok) return response;
    const refusal = await refusalOf(response);
    const seconds = Number(response.headers.get('retry-after'));
    if (refusal.code !== 'rate_limited' || !seconds) throw refusal;
    await sleep(seconds * 1000);
    return this.send(method, path, options);
  }

  private async fetch(method: string, path: string, options: RequestOptions): Promise<Response> {
    const url = new URL(this.server.url + path);
    for (const [name, value] of Object.entries(options.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const isJson = options.json !== undefined;
    const headers = {
      authorization: `Bearer ${this.server.token}`,
      ...(isJson && { 'content-type': 'application/json' }),
      ...options.headers,
    };
    const body = isJson ? JSON.stringify(options.json) : options.body;
    try {
      return await fetch(url, { method, headers, body, duplex: 'half', signal: options.signal });
    } catch (error) {
      const reason = messageOf((error instanceof Error && error.cause) || error);
      throw new MeshflowError(
        'unavailable',
        `No answer from ${this.server.url} (${reason}). Start the server with \`meshflow up\`, or check MESHFLOW_URL.`,
      );
    }
  }
}

async function refusalOf(response: Response): Promise<MeshflowError> {
  const problem: unknown = await response.json().catch(() => undefined);
  if (isObject(problem) && typeof problem.detail === 'string') {
    return new MeshflowError(problem.code as ErrorCode, problem.detail, { details: problem });
  }
  return new MeshflowError('unavailable', `${response.url} answered ${response.status}. Is it a Meshflow server?`);
}

/** The server of `--data`; else the one at MESHFLOW_URL; else that of the default data folder. */
export async function connectClient({ data }: { data?: string }, env = process.env): Promise<Client> {
  if (env.MESHFLOW_URL && !data) return new Client(remoteServer(env.MESHFLOW_URL, env));

  const folder = data ?? DEFAULT_DATA_FOLDER;
  const local = await readServerFile(folder);
  if (!local) {
    throw new MeshflowError(
      'unavailable',
      `No server is running on the data folder ${folder}. Start one with \`meshflow up\`, name its folder with ` +
        '--data, or set MESHFLOW_URL and MESHFLOW_TOKEN.',
    );
  }
  return new Client({ url: local.url, token: env.MESHFLOW_TOKEN || local.token });
}

function remoteServer(url: string, env: NodeJS.ProcessEnv): ServerAddress {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new MeshflowError('misconfigured', `MESHFLOW_URL is '${url}', but must start with http:// or https://.`);
  }
  const token = env.MESHFLOW_TOKEN?.trim();
  if (!token) {
    throw new MeshflowError('misconfigured', 'MESHFLOW_URL needs MESHFLOW_TOKEN. `meshflow token create` makes one.');
  }
  return { url: url.replace(/\/+$/, ''), token };
}

/** A mesh path as part of a URL. */
export function encodePath(path: string): string {
  return path.split('/').map(encodeURIComponent).join('/');
}
