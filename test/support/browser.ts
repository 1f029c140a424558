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

/** Waits until a page has its heading, no request is under way, and nothing shows as loading. */
export async function settled(page: Page): Promise<void> {
  await page.locator('h1').waitFor();
  await page.waitForLoadState('networkidle');
  await page.locator('[aria-busy]').first().waitFor({ state: 'detached' });
}
