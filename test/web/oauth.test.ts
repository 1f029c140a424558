import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import * as v2 from '@modelcontextprotocol/client';
import { UnauthorizedError, type OAuthClientProvider } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { OAuthClientInformationMixed, OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import type { Page } from 'playwright-core';
import { serve } from '../support/http-server.js';
import { startOAuthMcpServer } from '../support/oauth-mcp-server.js';
import { TEST_ADMIN_TOKEN } from '../support/services.js';
import { faultsOf } from './axe.js';
import { button, confirm, sees, startPortal, type Portal } from './portal.js';

const IDENTITY = { name: 'test', version: '1' };
const NAME = '<img src=x onerror=alert(1)> "Desk"';

let portal: Portal;
let callback: Awaited<ReturnType<typeof serve>>;
let tracker: Awaited<ReturnType<typeof startOAuthMcpServer>>;
let mcp: URL;

beforeAll(async () => {
  [portal, callback, tracker] = await Promise.all([
    startPortal(),
    serve((_request, response) => response.end('Back at the client')),
    startOAuthMcpServer(),
  ]);
  mcp = new URL('/mcp', portal.url);
});
afterEach(() =>
  expect(portal.takeMishaps().filter((said) => !/^Requested http:\/\/127|status of 401/.test(said))).toEqual([]),
);
afterAll(() => Promise.all([portal.stop(), callback.close(), tracker.close()]));

/** What a host keeps for the SDK. It opens the consent page in `page`. */
function hostWith(page: Page, method: string) {
  const kept: { client?: OAuthClientInformationMixed; tokens?: OAuthTokens; verifier?: string } = {};
  const authProvider = {
    redirectUrl: callback.url,
    clientMetadata: { client_name: NAME, redirect_uris: [callback.url], token_endpoint_auth_method: method },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    invalidateCredentials: () => void (kept.tokens = undefined),
    codeVerifier: () => kept.verifier!,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    redirectToAuthorization: async (url) => void (await page.goto(url.href)),
  } satisfies OAuthClientProvider;
  return { kept, authProvider };
}

async function allow(page: Page): Promise<URLSearchParams> {
  await button(page, 'Allow').click();
  await sees(page, 'Back at the client');
  return new URL(page.url()).searchParams;
}

test("the SDK's client has a person sign in by link, calls a tool, refreshes, and is refused after a revocation", async () => {
  const invitation = { name: 'Ann Lee', space: 'Insurance', role: 'Editor' };
  const invited = await portal.json<{ url: string }>('/api/invitations', { json: invitation });
  const page = await portal.newPage();
  const { kept, authProvider } = hostWith(page, 'none');
  const first = new StreamableHTTPClientTransport(mcp, { authProvider });
  await expect(new Client(IDENTITY).connect(first)).rejects.toThrow(UnauthorizedError);
  await sees(page, 'Open the invitation link');
  await page.goto(invited.url);
  await button(page, 'Sign in').click();

  await sees(page, `Let “${NAME}” use Meshflow?`);
  await sees(
    page,
    `It will act as Ann Lee. Your answer goes to a program on your computer (${new URL(callback.url).host})`,
  );
  expect(await faultsOf(page)).toEqual([]);
  await page.getByLabel('Also make changes').check();
  await first.finishAuth((await allow(page)).get('code')!);

  const client = new Client(IDENTITY);
  await client.connect(new StreamableHTTPClientTransport(mcp, { authProvider }));
  const write = (description: string) =>
    client.callTool({ name: 'patch', arguments: { path: 'Insurance', fields: { description } } });
  expect(await write('One')).toMatchObject({ isError: false });
  expect(await portal.json('/api/nodes/Insurance')).toMatchObject({ lastModifiedBy: 'ann-lee' });

  const { refresh_token } = kept.tokens!;
  kept.tokens!.access_token = 'mfo_no-longer-good';
  expect(await write('Two')).toMatchObject({ isError: false });
  expect(kept.tokens!.refresh_token).not.toBe(refresh_token);

  await page.goto('/_settings/mcp');
  await sees(page, 'Reads and changes');
  expect(await faultsOf(page)).toEqual([]);
  await confirm(page, 'Revoke');
  await sees(page, 'No client is connected');
  await expect(write('Three')).rejects.toThrow(UnauthorizedError);
  await button(page, 'Refuse').click();
  await page.waitForURL(/error=access_denied/);
  await client.close();
});

test('the v2 client, with a secret, has a person sign in by token, and by default only reads', async () => {
  const page = await portal.newPage();
  const authProvider = hostWith(page, 'client_secret_basic').authProvider;
  const connect = async (transport: v2.Transport) => {
    const client = new v2.Client(IDENTITY, { versionNegotiation: { mode: 'auto' } });
    await client.connect(transport);
    return client;
  };
  const first = new v2.StreamableHTTPClientTransport(mcp, { authProvider });
  await expect(connect(first)).rejects.toThrow(/Unauthorized/);
  await page.getByLabel('API token').fill(TEST_ADMIN_TOKEN);
  await button(page, 'Sign in with a token').click();
  await first.finishAuth(await allow(page));

  const client = await connect(new v2.StreamableHTTPClientTransport(mcp, { authProvider }));
  expect(await client.callTool({ name: 'get', arguments: { path: 'Insurance' } })).toMatchObject({ isError: false });
  expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('patch');
  await client.close();
});

test('admin connects an outside server and disconnects it', async () => {
  const { page } = portal;
  await portal.put('Insurance/McpServer/tracker', {
    name: 'Tracker',
    nodeType: 'McpServer',
    content: { url: tracker.url },
  });
  await page.goto('/_settings/mcp');
  await button(page, 'Connect').click();
  await button(page, 'Disconnect').waitFor();
  expect(await faultsOf(page)).toEqual([]);
  expect(tracker.state.refresh).not.toBe('');
  await confirm(page, 'Disconnect');
  await sees(page, 'Not connected');
  expect(tracker.state.refresh).toBe('');
});
