// The operations of `Connection` nodes, as tools.
import type { Collection, Db } from 'mongodb';
import { z } from 'zod';
import type { Scope } from '../agents/agent.js';
import { headersOf } from '../agents/servers.js';
import type { Standing } from '../cases/reports.js';
import { MeshflowError, messageOf } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import { isObject } from '../common/json.js';
import type { NoticeKind } from '../common/notice-kinds.js';
import { type Environment, readSecret } from '../mail/servers/secrets.js';
import { prefixOf } from '../mcp/outside/offers.js';
import { failedCall, reasonOf, wasTurnedAway } from '../mcp/outside/outcome.js';
import { withoutSecrets } from '../mcp/outside/secrets.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { partitionOf, pathKey, samePath } from '../mesh/paths.js';
import { failure, MAX_REPLY_LENGTH } from '../tools/replies.js';
import type { Tool, ToolContext, ToolResult } from '../tools/tool.js';
import { type ConnectionContent, readConnection } from './connection-type.js';
import { type Asked, requestOf } from './request.js';

const DEFAULT_SECONDS = 60;
/** Connections below it serve every space. */
const SHARED_HOME = 'Connection';
const PASSING = [408, 425, 429];
const ANY_ARGUMENTS = z.looseObject({});

type Answer = { reason: string } & ({ status: number; text: string } | { error: unknown });

export class OutsideServices {
  private readonly lastCalls: Collection<{ _id: string } & NonNullable<Standing['last']>>;

  constructor(
    db: Db,
    private readonly store: MeshStore,
    private readonly env: Environment,
  ) {
    this.lastCalls = db.collection('connection_calls', { ignoreUndefined: true });
  }

  /** Of two with one id, the space's own counts. */
  async tools({ space = '' }: Scope): Promise<{ tools: Tool[]; warnings: string[] }> {
    const all = await this.store.instancesOf('Connection');
    const own = [SHARED_HOME, space].flatMap((top) =>
      all.filter(({ path, state }) => state === 'Active' && samePath(partitionOf(path), top)),
    );
    const [tools, warnings]: [Tool[], string[]] = [[], []];
    for (const node of new Map(own.map((one) => [prefixOf(one), one])).values()) {
      try {
        tools.push(...this.toolsOf(node));
      } catch (error) {
        warnings.push(messageOf(error));
      }
    }
    return { tools, warnings };
  }

  async standingOf(node: MeshNode): Promise<Standing> {
    const last = (await this.lastCalls.findOne({ _id: pathKey(node.path) }, { projection: { _id: 0 } })) ?? undefined;
    try {
      const connection = readConnection(node);
      headersOf(connection, this.env);
      for (const { signWith } of [connection, ...Object.values(connection.operations)])
        if (signWith) readSecret(this.env, signWith);
      return { last };
    } catch (error) {
      return { last, fault: messageOf(error) };
    }
  }

  /** The paths of the space's Connections that carry notices of this kind. */
  async carriersOf(space: string, kind: NoticeKind): Promise<string[]> {
    return (await this.store.instancesOf('Connection')).flatMap(({ path, state, content }) => {
      const { notices, enabled } = Object(content) as Partial<ConnectionContent>;
      const carries = notices && enabled !== false && (notices.kinds?.includes(kind) ?? true);
      return carries && state === 'Active' && samePath(partitionOf(path), space) ? path : [];
    });
  }

  /** Makes one call, after `commit`. Throws `unavailable` only if the service has surely not taken it. */
  async carry(
    path: string,
    { key, text, commit }: { key: string; text: string; commit: () => Promise<void> },
  ): Promise<void> {
    const node = (await this.store.instancesOf('Connection')).find((one) => one.path === path);
    const connection = node && readConnection(node);
    const { operation: name = '', arguments: fixed } = connection?.notices ?? {};
    const operation = connection?.operations[name];
    if (!connection || !operation) return;
    const request = requestOf({ connection, operation, input: { ...fixed, text }, key }, this.env);
    await commit();
    const answer = await this.ask(path, 'Notices', request, connection);
    if ('error' in answer ? wasTurnedAway(answer.error) : answer.status === 429)
      throw new MeshflowError('unavailable', `${path} did not take the notices (${answer.reason}).`);
  }

  /** Notes how it went, for the Connection's page. */
  private async ask(
    path: string,
    name: string,
    request: Request,
    { timeoutSeconds = DEFAULT_SECONDS }: ConnectionContent,
    { run, signal }: Pick<ToolContext, 'run' | 'signal'> = {},
  ): Promise<Answer> {
    const timeout = AbortSignal.timeout(timeoutSeconds * 1000);
    const answer = await fetch(request, { signal: signal ? AbortSignal.any([signal, timeout]) : timeout })
      .then(async (response) => ({ status: response.status, text: withoutSecrets(await startOf(response), this.env) }))
      .catch((error: unknown) => ({ error }));
    signal?.throwIfAborted();
    const reason = 'error' in answer ? reasonOf(answer.error, this.env) : `HTTP ${answer.status}`;
    const $set = { at: new Date().toISOString(), result: `${name}: ${reason}`, runId: run?.id };
    // The call has been made, so a note that fails must not pass for a call that did.
    await this.lastCalls.updateOne({ _id: pathKey(path) }, { $set }, { upsert: true }).catch(() => undefined);
    return { ...answer, reason };
  }

  private toolsOf(node: MeshNode): Tool[] {
    if (isObject(node.content) && node.content.enabled === false) return [];
    const connection = readConnection(node);
    return Object.entries(connection.operations).map(([id, operation]): Tool => {
      const name = prefixOf(node) + id;
      const { method, description = id, input, idempotent } = operation;
      return {
        ...{ name, title: name, description, input: ANY_ARGUMENTS, inputSchema: { type: 'object', ...input } },
        effect: method === 'GET' ? 'outside-read' : 'outside',
        isRepeatable: method === 'GET' || idempotent,
        run: (given, context) =>
          this.call(
            node.path,
            name,
            { connection, operation, input: given, key: stableId(context.run?.callKey ?? '') },
            context,
          ),
      };
    });
  }

  private async call(path: string, name: string, asked: Asked, { run, signal }: ToolContext): Promise<ToolResult> {
    if (run?.isRehearsal) return failure(`Error: ${name} was not called. A rehearsal reaches no outside system.`);
    const { connection, operation } = asked;
    const isRepeatable = operation.method === 'GET' || operation.idempotent === true;
    const answer = await this.ask(path, name, requestOf(asked, this.env), connection, { run, signal });
    const { reason } = answer;
    if ('status' in answer && answer.status < 300) return { text: compact(answer.text) || 'Done.' };

    const mayPass = 'error' in answer || answer.status >= 500 || PASSING.includes(answer.status);
    if (mayPass && isRepeatable) throw new MeshflowError('unavailable', `${name} did not go through (${reason}).`);
    if ('error' in answer)
      return wasTurnedAway(answer.error)
        ? failure(`Error: ${name} was not called (${reason}).`)
        : failedCall(name, answer.error, reason);
    // A redirect may be the answer to a call that took effect.
    const isUnknown = answer.status >= 500 || (answer.status < 400 && operation.method !== 'GET');
    return isUnknown
      ? failedCall(name, undefined, reason)
      : failure(`Error: ${name} failed (${reason}). ${answer.text.slice(0, 1_000)}`);
  }
}

async function startOf({ body }: Response): Promise<string> {
  let text = '';
  for await (const chunk of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += chunk;
    if (text.length > MAX_REPLY_LENGTH) return `${text.slice(0, MAX_REPLY_LENGTH)}\n\n[Cut.]`;
  }
  return text;
}

/** A step takes the first block of an answer for its JSON. */
function compact(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text));
  } catch {
    return text;
  }
}
