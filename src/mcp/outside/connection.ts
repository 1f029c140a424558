import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { CallToolResultSchema, ErrorCode, McpError, type CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import type { JsonObject } from '../../common/json.js';
import { VERSION } from '../../common/version.js';

const CONNECT_MS = 15_000;
const LIST_MS = 10_000;
const PING_MS = 5000;
const FAREWELL_MS = 1000;
const MAX_PAGES = 64;

// The SDK's own schema refuses a whole page for one bad tool.
const toolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

function isTimeout(error: unknown): boolean {
  return error instanceof McpError && error.code === Number(ErrorCode.RequestTimeout);
}

/** Whether the error is the server's own answer, and not the lack of one. */
export function isAnswer(error: unknown): boolean {
  return error instanceof McpError && !isTimeout(error) && error.code !== Number(ErrorCode.ConnectionClosed);
}

/** One session with a server, shared by all runs of this process. */
export class Connection {
  private readonly client = new Client({ name: 'meshflow', version: VERSION });
  private opening?: Promise<void>;
  private closing?: Promise<void>;
  private probe?: Promise<boolean>;
  private users = 0;
  private isRetired = false;

  constructor(
    private readonly transport: Transport,
    private readonly onClosed: () => void,
  ) {
    // A broken HTTP stream fails no request by itself, so a call to a dead server would wait out its time limit.
    this.client.onerror = () => {
      if (this.client.getServerVersion() && !this.closing) void this.isAlive();
    };
  }

  open(): Promise<void> {
    return this.using(() => (this.opening ??= this.connect()));
  }

  /** A server that is only slow keeps its calls in hand; one that is gone fails them at once. */
  isAlive(): Promise<boolean> {
    this.probe ??= this.using(() => this.client.ping({ timeout: PING_MS }))
      .then(
        () => true,
        (error: unknown) => {
          if (!isAnswer(error) && !isTimeout(error)) void this.close();
          return isAnswer(error);
        },
      )
      .finally(() => (this.probe = undefined));
    return this.probe;
  }

  listTools(): Promise<unknown[]> {
    return this.using(async () => {
      if (!this.client.getServerCapabilities()?.tools) return [];
      const deadline = Date.now() + LIST_MS;
      const tools: unknown[] = [];
      let cursor: string | undefined;
      for (let pages = 0; pages < MAX_PAGES; pages++) {
        const timeout = Math.max(1, deadline - Date.now());
        const page = await this.client.request({ method: 'tools/list', params: { cursor } }, toolPage, { timeout });
        tools.push(...page.tools);
        if (!page.nextCursor) return tools;
        cursor = page.nextCursor;
      }
      throw new Error(`its list of tools has more than ${MAX_PAGES} pages`);
    });
  }

  call(name: string, input: JsonObject, options: { timeout: number; signal?: AbortSignal }): Promise<CallToolResult> {
    const request = { method: 'tools/call', params: { name, arguments: input } };
    return this.using(() => this.client.request(request, CallToolResultSchema, options));
  }

  /** Closes once the calls in hand are answered, since cutting one off would leave its outcome unknown. */
  retire(): void {
    this.isRetired = true;
    if (this.users === 0) void this.close();
  }

  close(): Promise<void> {
    return (this.closing ??= this.endSession().finally(this.onClosed));
  }

  private async connect(): Promise<void> {
    // The SDK's own limit does not cover the notification that ends the handshake.
    const patience = setTimeout(() => void this.transport.close(), CONNECT_MS);
    try {
      await this.client.connect(this.transport);
    } finally {
      clearTimeout(patience);
    }
  }

  private async endSession(): Promise<void> {
    if (this.transport instanceof StreamableHTTPClientTransport) {
      const patience = setTimeout(() => void this.transport.close(), FAREWELL_MS);
      // A courtesy to the server, which may be gone.
      await this.transport.terminateSession().catch(() => undefined);
      clearTimeout(patience);
    }
    await this.transport.close();
  }

  private async using<Result>(work: () => Promise<Result>): Promise<Result> {
    this.users++;
    try {
      return await work();
    } finally {
      if (--this.users === 0 && this.isRetired) void this.close();
    }
  }
}
