import { createHash, randomBytes } from 'node:crypto';
import type { Api } from './api-client.js';

export const CALLBACK = 'https://client.example/callback';

type Fields = Record<string, string>;

export const register = (url: string, metadata: object) =>
  fetch(`${url}/_oauth/register`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ redirect_uris: [CALLBACK], token_endpoint_auth_method: 'none', ...metadata }),
  });

/** A registered client of Meshflow's authorization server, whose every request a test can change. It follows no redirect. */
export async function oauthClientAt(url: string, metadata: object = {}) {
  const { client_id, client_secret } = await (await register(url, metadata)).json();
  const code_verifier = randomBytes(32).toString('base64url');
  const code_challenge = createHash('sha256').update(code_verifier).digest('base64url');

  const authorizePath = (fields: Fields = {}) => {
    const pkce = { code_challenge, code_challenge_method: 'S256' };
    const usual = { client_id, response_type: 'code', redirect_uri: CALLBACK, state: 'abc', ...pkce };
    return `/_oauth/authorize?${new URLSearchParams({ ...usual, ...fields })}`;
  };
  const ask = (user: Api, fields?: Fields) => user(authorizePath(fields), { redirect: 'manual' });

  async function consent(user: Api, access = 'full', fields?: Fields): Promise<Fields> {
    const { id } = await (await ask(user, fields)).json();
    const answer = await (await user(`/api/oauth/requests/${id}`, { json: { access } })).json();
    return Object.fromEntries(new URL(answer.url).searchParams);
  }

  async function post(endpoint: string, fields: Fields, { headers, at = url }: { headers?: Fields; at?: string } = {}) {
    const body = new URLSearchParams({ client_id, ...fields });
    const response = await fetch(`${at}/_oauth/${endpoint}`, { method: 'POST', body, headers });
    return { status: response.status, ...(await response.json()) };
  }
  const exchange = (code: string, fields?: Fields, headers?: Fields) =>
    post(
      'token',
      { grant_type: 'authorization_code', code, code_verifier, redirect_uri: CALLBACK, ...fields },
      { headers },
    );

  return {
    ...{ id: client_id as string, secret: client_secret as string, authorizePath, ask, consent, post, exchange },
    refresh: (refresh_token: string, fields?: Fields, at?: string) =>
      post('token', { grant_type: 'refresh_token', refresh_token, ...fields }, { at }),
    signIn: async (user: Api, access?: string, fields?: Fields) =>
      exchange((await consent(user, access, fields)).code!),
  };
}
