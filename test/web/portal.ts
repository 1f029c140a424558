import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import type { Run } from '../../src/runs/run-schema.js';
import { apiAt } from '../support/api-client.js';
import { COUNT_REQUESTS, launchBrowser } from '../support/browser.js';
import { spawnMeshflow } from '../support/process.js';
import { isolatedEnv } from '../support/services.js';
import { startSmtp } from '../support/smtp.js';

export const MAILBOX = 'Insurance/Mailbox/claims';
/** The SMTP server takes mail to this address, and then breaks the connection. */
export const UNCONFIRMED = 'unconfirmed@example.com';

export type Portal = Awaited<ReturnType<typeof startPortal>>;

/** The built `meshflow up`, a real SMTP server, and a browser that has followed the printed link. */
export async function startPortal(env: Record<string, string> = {}) {
  const data = await mkdtemp(join(tmpdir(), 'meshflow-portal-'));
  const server = spawnMeshflow(['up', '--data', data, '--no-samples'], {
    env: { ...(await isolatedEnv()), MESHFLOW_SHUTDOWN_SECONDS: '1', ...env },
  });
  const [url, [, signInLink], browser, smtp] = await Promise.all([
    server.ready(),
    server.waitFor(/Sign in: +(\S+)\n/),
    launchBrowser(),
    startSmtp({ onMessage: ({ to }) => (to.includes(UNCONFIRMED) ? 'drop' : 'accept') }),
  ]);
  const api = apiAt(url);
  /** Console errors, uncaught exceptions and requests to other hosts, of all pages. */
  const mishaps: string[] = [];

  async function newPage(): Promise<Page> {
    const context = await browser.newContext({ baseURL: url, locale: 'en-GB', viewport: { width: 1360, height: 900 } });
    context.setDefaultTimeout(30_000);
    context.on('console', (message) => message.type() === 'error' && mishaps.push(message.text()));
    context.on('weberror', (error) => mishaps.push(String(error.error())));
    context.on('request', (request) => !request.url().startsWith(url) && mishaps.push(`Requested ${request.url()}`));
    await context.addInitScript(COUNT_REQUESTS);
    return context.newPage();
  }

  async function json<Answer>(path: string, init?: Parameters<typeof api>[1]): Promise<Answer> {
    const response = await api(path, init);
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as Answer;
  }

  const patch = (path: string, fields: object) => json(`/api/nodes/${path}`, { method: 'PATCH', json: fields });
  await patch(MAILBOX, { content: { smtp: smtp.settings } });

  async function signIn(link: string): Promise<Page> {
    const page = await newPage();
    await page.goto(link);
    await button(page, 'Sign in').click();
    await button(page, 'Sign out').waitFor();
    return page;
  }
  const page = await signIn(signInLink!);

  return {
    url,
    api,
    json,
    patch,
    smtp,
    page,
    newPage,
    signIn,
    /** What has gone wrong since the last call. */
    takeMishaps: () => mishaps.splice(0),
    put: (path: string, node: object) => json(`/api/nodes/${path}`, { method: 'PUT', json: node }),
    ingest: (raw: string) =>
      json<Run>(`/api/emails?mailbox=${MAILBOX}&wait=60`, { body: raw, headers: { 'content-type': 'message/rfc822' } }),
    async stop() {
      await browser.close();
      await server.stop();
      await Promise.all([smtp.stop(), rm(data, { recursive: true, force: true })]);
    },
  };
}

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

export const link = (page: Page, name: string | RegExp) =>
  page.getByRole('main').getByRole('link', { name, exact: true });

export const sees = (page: Page, text: string | RegExp) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();

/** Presses a button that asks first, and agrees. */
export async function confirm(page: Page, name: string): Promise<void> {
  await button(page, name).first().click();
  await page.getByRole('dialog').getByRole('button', { name }).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

export async function ask(page: Page, message: string): Promise<void> {
  if (!(await page.getByLabel('Your message').isVisible())) await button(page, 'Chat').click();
  await sees(page, /^About /);
  await page.getByLabel('Your message').fill(message);
  await page.keyboard.press('Enter');
}
