import { chromium, type Browser, type Page } from 'playwright-core';
import which from 'which';

export const CHROMIUM = which.sync('chromium', { nothrow: true }) ?? undefined;

/** Keeps Chromium from calling home. */
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
  '--disable-gpu',
];

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: CHROMIUM, args: QUIET });
}

/** For `addInitScript`. Playwright's own `networkidle` waits half a second, and only once for each document. */
export const COUNT_REQUESTS = `{
  const send = fetch;
  window.requests = { begun: 0, open: 0 };
  window.fetch = (...args) => {
    requests.begun++;
    requests.open++;
    return send(...args).finally(() => requests.open--);
  };
}`;

/** An answer leads to the next request within two frames and a short delay. */
const UNTIL_QUIET = `(async () => {
  for (let begun; begun !== requests.begun || requests.open > 0; ) {
    begun = requests.open > 0 ? undefined : requests.begun;
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve, 40));
  }
})()`;

/** Waits until a page with `COUNT_REQUESTS` has its heading, no request is under way, and nothing shows as loading. */
export async function settled(page: Page): Promise<void> {
  await page.locator('h1').waitFor();
  await page.evaluate(UNTIL_QUIET);
  await page.locator('[aria-busy]').first().waitFor({ state: 'detached' });
}
