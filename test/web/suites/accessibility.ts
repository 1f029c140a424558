import { beforeAll, expect, it } from '@jest/globals';
import { readFile } from 'node:fs/promises';
import type { Run } from '../../../src/runs/run-schema.js';
import { packagePath } from '../../../src/runtime/package-path.js';
import { faultsOf } from '../axe.js';
import { ask, button, MAILBOX, sees, type Portal } from '../portal.js';

const PAGES = [
  '/',
  '/_runs',
  '/_set-aside',
  '/_charts',
  '/_autonomy',
  '/_try',
  '/_search?q=nodeType:Instructions',
  '/_new?in=Insurance',
  '/_settings/mailboxes',
  '/_settings/people',
  '/_settings/tokens',
  '/_settings/notices',
  '/_deleted',
  '/Insurance',
  '/Insurance/Claims/Open',
  '/Insurance/Claims/ByDepartment',
  '/Insurance/Claims/Instructions',
  '/Insurance/Departments/Motor/Instructions?tab=edit',
  `/${MAILBOX}?tab=edit`,
  `/${MAILBOX}?tab=history`,
  `/${MAILBOX}?tab=files`,
];

export function accessibility(portal: () => Portal): void {
  let done: Run;
  let escalated: Run;
  beforeAll(async () => {
    const ingest = async (name: string) => portal().ingest(await readFile(packagePath(`samples/${name}`), 'utf8'));
    [done, escalated] = await Promise.all([ingest('1-chimney.eml'), ingest('5-someone-elses-policy.eml')]);
  });

  async function expectClean(path: string): Promise<void> {
    await portal().page.goto(path);
    expect(await faultsOf(portal().page)).toEqual([]);
  }

  it.each(PAGES)('finds nothing on %s', expectClean);

  it('finds nothing on the pages of runs, and of what they read and wrote', async () => {
    for (const path of [
      `/_runs/${done.id}`,
      `/_runs/${escalated.id}`,
      `/${done.email}?tab=why`,
      `/${done.read[0]!.path}?version=1`,
    ])
      await expectClean(path);
  });

  it('finds nothing in the chat and the search box', async () => {
    const { page } = portal();
    await page.goto('/Insurance/Claims');
    await ask(page, '/assign nothing');
    await sees(page, 'Name the claim');
    expect(await faultsOf(page)).toEqual([]);
    await button(page, 'Search').click();
    await page.getByRole('dialog').getByRole('combobox').fill('@/');
    await page.getByRole('option', { name: /Insurance/ }).waitFor();
    expect(await faultsOf(page)).toEqual([]);
  });

  it('finds nothing on the page of a sign-in link', async () =>
    expectClean((await portal().json<{ url: string }>('/api/sign-in-links', { json: {} })).url));

  it('finds nothing on the pages that say not found and sign in, whose status the browser logs', async () => {
    const { page, takeMishaps } = portal();
    await expectClean('/Nowhere');
    await button(page, 'Sign out').click();
    await sees(page, 'Sign in with a token');
    expect(await faultsOf(page)).toEqual([]);
    expect(takeMishaps()).toEqual([expect.stringContaining('404'), expect.stringContaining('401')]);
  });
}
