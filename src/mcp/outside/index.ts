import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { Scope } from '../../agents/agent.js';
import { listServers, readServer } from '../../agents/index.js';
import { isObject, type JsonObject } from '../../common/json.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import type { MeshNode } from '../../mesh/node.js';
import type { ToolOffer } from '../../providers/model.js';
import { failure } from '../../tools/replies.js';
import type { Tool, ToolContext, ToolResult } from '../../tools/tool.js';
import type { Connection } from './connection.js';
import { offersOf, prefixOf, type OutsideOffer } from './offers.js';
import { failedCall, reasonOf, resultOf } from './outcome.js';
import { Pool, type PoolOptions, type Server } from './pool.js';

export type { McpCommand } from './pool.js';

const DEFAULT_CALL_SECONDS = 60;
// A server that hangs is left alone for a while, so that it does not hold up the start of every run.
const HANG_MS = 5000;
const LEAVE_ALONE_MS = 30_000;

/** The server checks the arguments against its own schema. */
const ANY_ARGUMENTS = z.looseObject({});

export interface OutsideServers {
  /** A server that is down costs only its own tools, and a warning. */
  tools(scope: Scope): Promise<{ tools: Tool[]; warnings: string[] }>;
  /** The tool behind an offer that a conversation has frozen. Its server's node is read afresh when it runs. */
  tool(scope: Scope, offer: ToolOffer): Tool;
  close(): Promise<void>;
}

interface Listing {
  server: Server;
  connection: Connection;
  offers: OutsideOffer[];
  warnings: string[];
}

export function createOutsideServers(options: PoolOptions & { store: MeshStore; logger: Logger }): OutsideServers {
  const { store, env, logger } = options;
  const pool = new Pool(options);
  const hanging = new LRUCache<string, string>({ max: 100, ttl: LEAVE_ALONE_MS });
  store.onRecycle((path) => {
    pool.drop(path);
    hanging.clear();
  });

  async function enabledServers(scope: Scope): Promise<MeshNode[]> {
    const nodes = await listServers(store.as(SYSTEM), scope);
    return nodes.filter(({ content }) => !isObject(content) || content.enabled !== false);
  }

  /** What the server offers now, or else why that is not known. */
  async function list(node: MeshNode): Promise<Listing | string> {
    const key = `${node.path}@${node.version}`;
    const known = hanging.get(key);
    if (known) return known;
    const started = Date.now();
    try {
      const server = { ...readServer(node), id: node.id, path: node.path };
      const connection = await pool.live(server);
      return { server, connection, ...offersOf(server, await connection.listTools()) };
    } catch (error) {
      const reason = reasonOf(error, env);
      logger.warn({ server: node.path, reason }, 'An outside MCP server is not available');
      const warning = `The server ${node.path} is not available (${reason}).`;
      if (Date.now() - started > HANG_MS) hanging.set(key, warning);
      return warning;
    }
  }

  async function call(scope: Scope, name: string, input: JsonObject, context: ToolContext): Promise<ToolResult> {
    const notCalled = (why: string): ToolResult => failure(`Error: ${name} was not called. ${why}`);
    if (context.run?.isRehearsal) return notCalled('A rehearsal reaches no outside system.');
    const node = (await enabledServers(scope)).find((server) => name.startsWith(prefixOf(server)));
    const listing = node ? await list(node) : 'Its server has been removed or disabled.';
    if (typeof listing === 'string') return notCalled(listing);
    const offer = listing.offers.find((offered) => offered.name === name);
    if (!offer) return notCalled(`${listing.server.path} no longer offers it.`);

    const timeout = (listing.server.timeoutSeconds ?? DEFAULT_CALL_SECONDS) * 1000;
    try {
      return resultOf(await listing.connection.call(offer.ownName, input, { timeout, signal: context.signal }));
    } catch (error) {
      context.signal?.throwIfAborted();
      return failedCall(name, error, reasonOf(error, env));
    }
  }

  // The server's hints are its own word, so no tool counts as safe to repeat.
  const tool = (scope: Scope, { name, description, inputSchema }: ToolOffer): Tool => ({
    name,
    title: name,
    description,
    input: ANY_ARGUMENTS,
    inputSchema,
    effect: 'outside',
    run: (input, context) => call(scope, name, input, context),
  });

  return {
    async tools(scope) {
      const listings = await Promise.all((await enabledServers(scope)).map(list));
      const offers = listings.flatMap((listing) => (typeof listing === 'string' ? [] : listing.offers));
      return {
        tools: offers.map((offer) => tool(scope, offer)),
        warnings: listings.flatMap((listing) => (typeof listing === 'string' ? listing : listing.warnings)),
      };
    },
    tool,
    close: () => pool.close(),
  };
}
