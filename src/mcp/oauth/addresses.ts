export const MCP_PATH = '/mcp';
export const RESOURCE_METADATA_PATH = '/.well-known/oauth-protected-resource';
export const SERVER_METADATA_PATH = '/.well-known/oauth-authorization-server';
export const AUTHORIZE_PATH = '/_oauth/authorize';
export const TOKEN_PATH = '/_oauth/token';
export const REGISTER_PATH = '/_oauth/register';
export const REVOKE_PATH = '/_oauth/revoke';

/** These take no cookie, so a page of any site may call them. */
export const OPEN_PATHS = [
  RESOURCE_METADATA_PATH,
  RESOURCE_METADATA_PATH + MCP_PATH,
  SERVER_METADATA_PATH,
  TOKEN_PATH,
  REGISTER_PATH,
  REVOKE_PATH,
];

export const SCOPES = ['read', 'write'];

export const isMcpPath = (path: string): boolean => path === MCP_PATH || path === `${MCP_PATH}/`;

/** The audience of every token that is issued at this address. */
export const resourceAt = (baseUrl: string): string => new URL(baseUrl + MCP_PATH).href;

export const namesResource = (named: URL, resource: string): boolean => named.href.replace(/\/$/, '') === resource;

/** Scopes that we do not have, such as `offline_access`, change nothing. */
export const asksOnlyToRead = (scopes: string[] = []): boolean => scopes.includes('read') && !scopes.includes('write');

/** The `WWW-Authenticate` of a 401, from which a client finds all the rest. */
export function challengeAt(baseUrl: string, hasToken: boolean): string {
  const metadata = new URL(baseUrl + RESOURCE_METADATA_PATH + MCP_PATH).href;
  return `Bearer resource_metadata="${metadata}", scope="${SCOPES.join(' ')}"${hasToken ? ', error="invalid_token"' : ''}`;
}
