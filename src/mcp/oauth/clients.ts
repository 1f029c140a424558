// Dynamic client registration (RFC 7591). Anybody may register, so all that is stored is bounded.
import type { OAuthRegisteredClientsStore } from '@modelcontextprotocol/sdk/server/auth/clients.js';
import { CustomOAuthError, InvalidClientMetadataError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import type { OAuthClientInformationFull } from '@modelcontextprotocol/sdk/shared/auth.js';
import { DAY_MS } from '../../common/durations.js';
import { sha256 } from '../../common/hash.js';
import { AUTH_METHODS, GRANT_TYPES } from './metadata.js';
import { after, unexpired, type OAuthRecords } from './records.js';
import { redirectFault } from './redirect-uri.js';

const MAX_REDIRECT_URIS = 10;
const MAX_NAME = 80;
const MAX_UNUSED = 5000;
const UNUSED_MS = DAY_MS;
/** Longer than a grant, so that a client whose grant has lapsed can ask again. */
const USED_MS = 365 * DAY_MS;

export class Clients implements OAuthRegisteredClientsStore {
  constructor(private readonly records: OAuthRecords) {}

  /** `client_secret` is the hash, to which `hashClientSecret` turns what a client presents. */
  async getClient(id: string): Promise<OAuthClientInformationFull | undefined> {
    const found = await this.records.clients.findOne({ _id: id, ...unexpired() });
    if (!found) return undefined;
    const { name, redirectUris, secretHash } = found;
    return { client_id: id, client_name: name, redirect_uris: redirectUris, client_secret: secretHash };
  }

  /** The SDK has made the id and the secret. */
  async registerClient(asked: OAuthClientInformationFull): Promise<OAuthClientInformationFull> {
    const { client_id, client_secret, redirect_uris, token_endpoint_auth_method = 'client_secret_basic' } = asked;
    checkRedirects(redirect_uris);
    if (!AUTH_METHODS.includes(token_endpoint_auth_method)) {
      throw new InvalidClientMetadataError(`token_endpoint_auth_method must be one of ${AUTH_METHODS.join(', ')}.`);
    }
    const name = plainName(asked.client_name);
    await this.records.index();
    await this.records.clients.insertOne({
      _id: client_id,
      name,
      redirectUris: redirect_uris,
      secretHash: client_secret && sha256(client_secret),
      isUnused: true,
      expiresAt: after(UNUSED_MS),
    });
    await this.dropSurplus();
    const settled = { token_endpoint_auth_method, grant_types: GRANT_TYPES, response_types: ['code'] };
    return { ...asked, ...settled, client_name: name };
  }

  async keep(id: string): Promise<void> {
    await this.records.clients.updateOne({ _id: id }, { $set: { isUnused: false, expiresAt: after(USED_MS) } });
  }

  /** The oldest make room, since refusing the newest would let a stranger close registration for a day. */
  private async dropSurplus(): Promise<void> {
    const { clients } = this.records;
    const surplus = await clients.findOne({ isUnused: true }, { sort: { expiresAt: -1 }, skip: MAX_UNUSED });
    if (surplus) await clients.deleteMany({ isUnused: true, expiresAt: { $lte: surplus.expiresAt } });
  }
}

function checkRedirects(uris: string[]): void {
  if (uris.length === 0 || uris.length > MAX_REDIRECT_URIS) {
    throw new CustomOAuthError('invalid_redirect_uri', `Give 1 to ${MAX_REDIRECT_URIS} redirect_uris.`);
  }
  for (const [index, uri] of uris.entries()) {
    const fault = redirectFault(uri);
    if (fault) throw new CustomOAuthError('invalid_redirect_uri', `redirect_uris[${index}] ${fault}.`);
  }
}

/** Without the characters that hide text or turn it round. */
function plainName(name = ''): string {
  const visible = name.replace(/\s+/g, ' ').replace(/\p{C}/gu, '').trim();
  return [...visible].slice(0, MAX_NAME).join('') || 'A client without a name';
}
