import type { OAuthMetadata, OAuthProtectedResourceMetadata } from '@modelcontextprotocol/sdk/shared/auth.js';
import { AUTHORIZE_PATH, REGISTER_PATH, resourceAt, REVOKE_PATH, SCOPES, TOKEN_PATH } from './addresses.js';

export const AUTH_METHODS = ['none', 'client_secret_post', 'client_secret_basic'];
export const GRANT_TYPES = ['authorization_code', 'refresh_token'];

/** RFC 9728. */
export function resourceMetadataAt(baseUrl: string): OAuthProtectedResourceMetadata {
  return {
    resource: resourceAt(baseUrl),
    resource_name: 'Meshflow',
    authorization_servers: [baseUrl],
    scopes_supported: SCOPES,
    bearer_methods_supported: ['header'],
  };
}

/** RFC 8414. */
export function serverMetadataAt(baseUrl: string): OAuthMetadata {
  return {
    issuer: baseUrl,
    authorization_endpoint: baseUrl + AUTHORIZE_PATH,
    token_endpoint: baseUrl + TOKEN_PATH,
    registration_endpoint: baseUrl + REGISTER_PATH,
    revocation_endpoint: baseUrl + REVOKE_PATH,
    scopes_supported: SCOPES,
    response_types_supported: ['code'],
    response_modes_supported: ['query'],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    authorization_response_iss_parameter_supported: true,
  };
}
