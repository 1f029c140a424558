import type { Db } from 'mongodb';
import { z } from 'zod';
import { readServer } from '../../../agents/index.js';
import { MeshflowError } from '../../../common/errors.js';
import { isObject } from '../../../common/json.js';
import { consentAnswerSchema } from '../../../mail/connect/consent.js';
import { readSecret, type Environment } from '../../../mail/servers/secrets.js';
import { Vault } from '../../../mail/servers/vault.js';
import { requireAdmin, SYSTEM, type Caller } from '../../../mesh/caller.js';
import type { MeshStore } from '../../../mesh/mesh.js';
import { pathKey } from '../../../mesh/paths.js';
import { isOfType } from '../../../mesh/type-name.js';
import { AccessTokens } from './access-tokens.js';
import { causeOf } from './failure.js';
import { consentPage, discover, exchange, revoke } from './protocol.js';
import { ConnectionRecords, type Authority, type ConnectionRecord } from './records.js';

export const CALLBACK_PATH = '/_oauth/callback';
const PATIENCE_MS = 15 * 60_000;

export const serverStateSchema = z.object({
  path: z.string(),
  name: z.string(),
  url: z.string(),
  state: z
    .enum(['connected', 'not_connected', 'ended', 'unused'])
    .describe('`unused`: tokens are stored, but the node is gone or has another address'),
  connectedAt: z.iso.datetime().optional(),
});
export type ServerState = z.infer<typeof serverStateSchema>;

interface Begun {
  serverPath: string;
  authority: Authority;
  codeVerifier: string;
  redirectUri: string;
}

export const serverAnswerSchema = consentAnswerSchema.extend({ iss: z.string().optional() });
type ConsentAnswer = z.infer<typeof serverAnswerSchema>;

/** Admin's consent to the outside MCP servers that demand OAuth. */
export class ServerConnections {
  readonly accessTokens: AccessTokens;
  private readonly records: ConnectionRecords;
  private readonly vault: Vault;

  constructor(
    db: Db,
    private readonly store: MeshStore,
    private readonly env: Environment,
    encryptionKey: string | undefined,
  ) {
    this.records = new ConnectionRecords(db, encryptionKey);
    this.vault = new Vault(db, env, encryptionKey);
    this.accessTokens = new AccessTokens(this.records, env);
  }

  async list(caller: Caller): Promise<ServerState[]> {
    requireAdmin(caller, 'see how outside servers are connected');
    const [nodes, stored] = await Promise.all([this.store.instancesOf('McpServer'), this.records.all()]);
    const unused = new Set(stored);
    const servers = nodes.flatMap(({ path, name, content }): ServerState[] => {
      if (!isObject(content) || typeof content.url !== 'string' || hasOwnToken(content.headers)) return [];
      const { url } = content;
      const record = stored.find((one) => one._id === pathKey(path) && one.url === url);
      if (record) unused.delete(record);
      return [{ path, name, url, state: this.stateOf(record), connectedAt: record?.connectedAt.toISOString() }];
    });
    const leftOver = [...unused].map(({ path, url }): ServerState => ({ path, name: path, url, state: 'unused' }));
    return [...servers, ...leftOver].sort((one, other) => one.path.localeCompare(other.path));
  }

  /** Gives the other side's consent page. The attempt waits in the vault, under the name that comes back as `state`. */
  async begin(caller: Caller, path: string, baseUrl: string): Promise<string> {
    requireAdmin(caller, 'connect an outside server');
    const node = await this.store.as(SYSTEM).get(path);
    if (!node || !isOfType(node, 'McpServer')) {
      throw new MeshflowError('not_found', `There is no McpServer at ${path}. Create the node first.`);
    }
    const { url, headers, oauth } = readServer(node);
    if (!url || hasOwnToken(headers)) {
      throw new MeshflowError(
        'invalid_input',
        `To be connected, ${path} needs content.url, and no Authorization header.`,
      );
    }
    if (oauth?.clientSecretEnv) readSecret(this.env, oauth.clientSecretEnv);
    const redirectUri = baseUrl + CALLBACK_PATH;
    const refuse = (error: unknown): never => {
      throw new MeshflowError(
        'invalid_input',
        `${node.path} at ${url} cannot be connected: ${causeOf(error, this.env)}.`,
      );
    };
    const { authority, scope } = await discover(url, oauth, redirectUri).catch(refuse);
    const page = await consentPage(authority, { redirectUrl: redirectUri, scope }).catch(refuse);
    const begun: Begun = { serverPath: node.path, authority, codeVerifier: page.codeVerifier, redirectUri };
    const state = await this.vault.store(JSON.stringify(begun), new Date(Date.now() + PATIENCE_MS));
    page.authorizationUrl.searchParams.set('state', state);
    return page.authorizationUrl.href;
  }

  async finish(caller: Caller, answer: ConsentAnswer): Promise<void> {
    requireAdmin(caller, 'connect an outside server');
    const begun = JSON.parse((await this.vault.take(answer.state)) ?? '{}') as Begun | { serverPath?: undefined };
    if (begun.serverPath === undefined) throw failed('This consent is older than 15 minutes, or has been used');
    const { serverPath, authority, ...proof } = begun;
    if (!isFromIssuer(answer, authority))
      throw failed('The answer is not from the authorization server that was asked');
    if (!answer.code) {
      throw failed(`No consent was given (${(answer.error_description ?? answer.error ?? '').slice(0, 300)})`);
    }
    const tokens = await exchange(authority, { ...proof, authorizationCode: answer.code }, this.env).catch((error) => {
      throw failed(`No token was given (${causeOf(error, this.env, [authority.client.client_secret])})`);
    });
    await this.records.save(serverPath, { ...authority, tokens });
  }

  /** The tokens are forgotten whatever the other side says. Tells whether it has confirmed their revocation. */
  async disconnect(caller: Caller, path: string): Promise<boolean> {
    requireAdmin(caller, 'disconnect an outside server');
    const record = await this.records.take(path);
    if (!record)
      throw new MeshflowError('not_found', `${path} is not connected. GET /api/mcp-servers lists those that are.`);
    try {
      const credentials = this.records.open(record);
      return credentials !== undefined && (await revoke(credentials, this.env));
    } catch {
      return false;
    }
  }

  private stateOf(record?: ConnectionRecord): ServerState['state'] {
    if (!record) return 'not_connected';
    return record.hasEnded || !this.records.open(record) ? 'ended' : 'connected';
  }
}

function hasOwnToken(headers: unknown): boolean {
  return isObject(headers) && Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
}

/** RFC 9207: without it, one server could have us hand it the code of another. */
function isFromIssuer({ iss }: ConsentAnswer, { metadata }: Authority): boolean {
  const { issuer, authorization_response_iss_parameter_supported: isPromised } = Object(metadata) as Record<
    string,
    unknown
  >;
  return iss === undefined ? isPromised !== true : iss === issuer;
}

function failed(cause: string): MeshflowError {
  return new MeshflowError('invalid_input', `${cause}, so nothing was saved. Connect again, under Settings, MCP.`);
}
