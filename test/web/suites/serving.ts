import { expect, it } from '@jest/globals';
import { apiAt } from '../../support/api-client.js';
import { serve } from '../../support/http-server.js';
import { TEST_ADMIN_TOKEN } from '../../support/services.js';
import type { Portal } from '../portal.js';

const AS_BROWSER = { headers: { accept: 'text/html' } };

export function serving(portal: () => Portal): void {
  it.each(['/', '/Insurance', '/Nowhere', '/_settings', '/_runs/1'])(
    'asks a stranger at %s to sign in',
    async (path) => {
      const response = await fetch(portal().url + path, AS_BROWSER);
      expect(response.status).toBe(401);
      expect(await response.text()).toContain('meshflow token link');
    },
  );

  it.each([
    ['/insurance/claims', 200, 'Claims'],
    ['/Insurance/Claims/ByDepartment', 200, 'Claims'],
    ['/Insurance/Claims/area/Open', 200, 'Claims'],
    ['/Insurance/Claims/schema/', 200, 'Claims'],
    ['/Insurance/Purpose', 200, 'Purpose'],
    ['/Insurance/Claims/NoSuchArea', 404, 'Not found'],
    ['/_runs/nothing', 404, 'Not Found'],
  ])('answers %s with %i and the title %s', async (path, status, title) => {
    const response = await portal().api(path, AS_BROWSER);
    expect(response.status).toBe(status);
    expect(await response.text()).toContain(`<title>${title} · Meshflow</title>`);
  });

  it('shows a user without a grant the same as for what does not exist', async () => {
    const { put, json, url } = portal();
    await put('outsider', { name: 'Outsider', nodeType: 'User' });
    const { rawToken } = await json<{ rawToken: string }>('/api/tokens', {
      json: { label: 'Test', userId: 'outsider' },
    });
    const answers = ['/Insurance/Claims', '/Insurance/Claims/Open', '/Insurance/Purpose', '/Nowhere'].map(
      async (path) => {
        const response = await apiAt(url, rawToken)(path, AS_BROWSER);
        return `${response.status} ${await response.text()}`;
      },
    );
    expect([...new Set(await Promise.all(answers))]).toEqual([expect.stringMatching(/^404/)]);
  });

  it('allows only its own script, and serves it compressed, cacheable and under 250 kB', async () => {
    const { api, url } = portal();
    const response = await api('/');
    expect(response.headers.get('content-security-policy')).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
    );
    const { headers } = await fetch(url + /<script[^>]* src="([^"]+)"/.exec(await response.text())![1]);
    expect(headers.get('content-encoding')).toBe('gzip');
    expect(headers.get('cache-control')).toContain('immutable');
    expect(Number(headers.get('content-length') ?? Infinity)).toBeLessThan(250_000);
  });

  it("shows an area in another site's frame, once signed in there", async () => {
    const { url, newPage, takeMishaps } = portal();
    const host = await serve(async (_request, response) => {
      response.setHeader('Content-Type', 'text/html');
      response.end(`<iframe src="${url}/Insurance/Claims/ByDepartment" width="600" height="700"></iframe>`);
    });
    const page = await newPage();
    try {
      // `localhost` and `127.0.0.1` are two sites.
      await page.goto(host.url.replace('127.0.0.1', 'localhost'));
      const frame = page.frameLocator('iframe');
      await frame.getByLabel('API token').fill(TEST_ADMIN_TOKEN);
      await frame.getByRole('button').click();
      await frame.getByRole('heading', { name: 'Claims: Claims by department' }).waitFor();
      expect(await frame.getByRole('button').count()).toBe(0);
    } finally {
      await page.context().close();
      await host.close();
    }
    expect(takeMishaps().filter((mishap) => !/status of 401|localhost/.test(mishap))).toEqual([]);
  });
}
