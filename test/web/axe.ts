import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { settled } from '../support/browser.js';

const LOOKS = [
  { colorScheme: 'dark', viewport: { width: 375, height: 740 } },
  { colorScheme: 'light', viewport: { width: 1360, height: 900 } },
] as const;

/** Serious violations, and a page that is wider than the screen. */
export async function faultsOf(page: Page): Promise<string[]> {
  await settled(page);
  await page.evaluate(axe.source);
  const faults: string[] = [];
  for (const { colorScheme, viewport } of LOOKS) {
    await Promise.all([page.emulateMedia({ colorScheme }), page.setViewportSize(viewport)]);
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    faults.push(...serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme}, ${id}: ${html}`)));
    if (await page.evaluate('document.documentElement.scrollWidth > innerWidth'))
      faults.push(`wider than ${viewport.width}`);
  }
  return faults;
}
