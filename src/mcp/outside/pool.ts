import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { LRUCache } from 'lru-cache';
import { headersOf, type ServerContent } from '../../agents/index.js';
import { MeshflowError } from '../../common/errors.js';
import { isWithin } from '../../mesh/paths.js';
import { Connection } from './connection.js';
import type { AccessTokens } from './oauth/access-tokens.js';

const MAX_CONNECTIONS = 100;
const IDLE_MS = 15 * 60_000;

/** A program that the deployment allows to be started as a server. It inherits none of the platform's secrets. */
export interface McpCommand {
  command: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
}

export interface Server extends ServerContent {
  id: string;
  path: string;
}

export interface PoolOptions {
  env: Record<string, string | undefined>;
  commands?: Record<string, McpCommand>;
  /** For the servers that demand OAuth. */
  accessTokens?: AccessTokens;
}

/** One connection per server node, made when it is first needed and again when it is lost or the node changes. */
export class Pool {
  private readonly unclosed = new Set<Connection>();
  private readonly entries = new LRUCache<string, { address: string; connection: Connection }>({
    max: MAX_CONNECTIONS,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    dispose: ({ connection }) => connection.retire(),
  });

  constructor(private readonly options: PoolOptions) {}

  /** A connection that has just answered, so that a dead one is noticed before a call is entrusted to it. */
  async live(server: Server): Promise<Connection> {
    const pooled = this.pooled(server);
    if (pooled) {
      await this.opened(server, pooled);
      if (await pooled.isAlive()) return pooled;
      this.discard(server, pooled);
    }
    return this.opened(server, this.pooled(server) ?? this.add(server));
  }

  drop(top: string): void {
    for (const path of [...this.entries.keys()]) if (isWithin(path, top)) this.entries.delete(path);
  }

  async close(): Promise<void> {
    this.entries.clear();
    await Promise.all([...this.unclosed].map((connection) => connection.close()));
  }

  private pooled(server: Server): Connection | undefined {
    const entry = this.entries.get(server.path);
    return entry?.address === addressOf(server) ? entry.connection : undefined;
  }

  private add(server: Server): Connection {
    const connection: Connection = new Connection(this.transportTo(server), () => this.unclosed.delete(connection));
    this.unclosed.add(connection);
    this.entries.set(server.path, { address: addressOf(server), connection });
    return connection;
  }

  private async opened(server: Server, connection: Connection): Promise<Connection> {
    try {
      await connection.open();
      return connection;
    } catch (error) {
      this.discard(server, connection);
      throw error;
    }
  }

  private discard(server: Server, connection: Connection): void {
    if (this.pooled(server) === connection) this.entries.delete(server.path);
  }

  private transportTo(server: Server): Transport {
    if (server.url) {
      const requestInit = { headers: headersOf(server, this.options.env) };
      const fetch = this.options.accessTokens?.fetchFor({ path: server.path, url: server.url });
      return new StreamableHTTPClientTransport(new URL(server.url), { requestInit, fetch });
    }
    const command = Object.entries(this.options.commands ?? {}).find(([name]) => name === server.command)?.[1];
    if (!command) throw new MeshflowError('misconfigured', `MESHFLOW_MCP_COMMANDS names no '${server.command}'`);
    return new StdioClientTransport({ ...command, stderr: 'ignore' });
  }
}

function addressOf({ url, headers, command }: Server): string {
  return JSON.stringify([url, headers, command]);
}
