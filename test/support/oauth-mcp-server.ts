import { createHash, randomUUID } from 'node:crypto';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from './api-client.js';
import { sendJson, serve } from './http-server.js';

export const OWN_CLIENT = { id: 'by-hand', secret: 'a-secret-given-by-hand' };

/** Begins to connect a node, consents at the stand-in, and gives the path that the browser is sent back to. */
export async function consentAt(admin: Api, path: string): Promise<string> {
  const begun = await (await admin('/api/mcp-servers/connect', { json: { path } })).json();
  if (!begun.url) throw new Error(begun.detail);
  const back = new URL((await fetch(begun.url, { redirect: 'manual' })).headers.get('location')!);
  return back.pathname + back.search;
}

/** An MCP server with one tool, behind OAuth. It consents at once, and ends the grant if a refresh token comes twice. */
export async function startOAuthMcpServer() {
  const clients = new Map([[OWN_CLIENT.id, OWN_CLIENT.secret]]);
  const codes = new Map<string, URLSearchParams>();
  const state = {
    access: '',
    refresh: '',
    expiresIn: 3600,
    refreshes: 0,
    calls: 0,
    isTokenEndpointDown: false,
    forbidsCalls: false,
    metadata: {},
    /** The Authorization headers of all requests to an MCP endpoint, by its path. */
    seen: [] as [path: string, authorization?: string][],
  };
  const endGrant = () => void Object.assign(state, { access: '', refresh: '' });

  const server = await serve(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url!, base);
    const { authorization } = request.headers;
    const send = (body: unknown, status = 200) => sendJson(response, status, body);
    switch (pathname) {
      // Not at the well-known address, so only the 401 leads here.
      case '/about':
        return send({ resource: url, authorization_servers: [issuer], scopes_supported: ['issues'] });
      case '/.well-known/oauth-authorization-server/auth':
        return send({
          ...{ issuer, response_types_supported: ['code'], code_challenge_methods_supported: ['S256'] },
          ...{ authorization_endpoint: `${base}/authorize`, token_endpoint: `${base}/token` },
          ...{ registration_endpoint: `${base}/register`, revocation_endpoint: `${base}/revoke` },
          authorization_response_iss_parameter_supported: true,
          ...state.metadata,
        });
      case '/register': {
        const [client_id, client_secret] = [randomUUID(), randomUUID()];
        clients.set(client_id, client_secret);
        return send({ ...((await json(request)) as object), client_id, client_secret }, 201);
      }
      case '/authorize': {
        const code = randomUUID();
        if (query.get('scope') === 'issues' && query.get('resource') === url) codes.set(code, query);
        const answer = new URLSearchParams({ code, state: query.get('state')!, iss: issuer });
        return response.writeHead(302, { location: `${query.get('redirect_uri')}?${answer}` }).end();
      }
      case '/token':
      case '/revoke': {
        const form = new URLSearchParams(await text(request));
        const [id, secret] = atob(authorization?.slice('Basic '.length) ?? '').split(':');
        if (!secret || clients.get(id!) !== secret) return send({ error: 'invalid_client' }, 401);
        if (pathname === '/revoke') return send(form.get('token') === state.refresh ? (endGrant() ?? {}) : {});
        if (state.isTokenEndpointDown) return send({ error: 'temporarily_unavailable' }, 503);
        if (!spend(form)) return send({ error: 'invalid_grant' }, 400);
        Object.assign(state, { access: `access-${randomUUID()}`, refresh: `refresh-${randomUUID()}` });
        const tokens = { access_token: state.access, refresh_token: state.refresh, expires_in: state.expiresIn };
        // Long enough for a rival to come.
        await sleep(60);
        return send({ ...tokens, token_type: 'Bearer' });
      }
    }
    if (!pathname.startsWith('/mcp')) return send({}, 404);
    state.seen.push([pathname, authorization]);
    if (!state.access || authorization !== `Bearer ${state.access}`) {
      return sendJson(response, 401, {}, { 'www-authenticate': `Bearer resource_metadata="${base}/about"` });
    }
    if (request.method !== 'POST') return send({}, 405);
    const { id, method, params } = (await json(request)) as {
      id?: number;
      method: string;
      params?: { protocolVersion: string };
    };
    if (id === undefined) return response.writeHead(202).end();
    if (method === 'tools/call' && state.forbidsCalls) return send({ refused: authorization }, 403);
    if (method === 'tools/call') state.calls++;
    const results: Record<string, object> = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'tracker', version: '1' },
      },
      'tools/list': { tools: [{ name: 'count', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text: 'Seven issues are open.' }] },
    };
    send({ jsonrpc: '2.0', id, result: results[method] ?? {} });
  });
  const base: string = server.url;
  const [url, issuer] = [`${base}/mcp`, `${base}/auth`];

  function spend(form: URLSearchParams): boolean {
    if (form.get('resource') !== url) return false;
    if (form.get('grant_type') === 'refresh_token') {
      state.refreshes++;
      if (form.get('refresh_token') !== state.refresh) endGrant();
      return state.refresh !== '';
    }
    const asked = codes.get(form.get('code')!);
    codes.delete(form.get('code')!);
    const challenge = createHash('sha256').update(form.get('code_verifier')!).digest('base64url');
    return asked?.get('code_challenge') === challenge && asked.get('redirect_uri') === form.get('redirect_uri');
  }

  return { url, state, endGrant, close: server.close };
}
