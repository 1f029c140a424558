import { expect, it } from '@jest/globals';
import type { MeshNode } from '../../../src/mesh/node.js';
import type { Run } from '../../../src/runs/run-schema.js';
import { button, confirm, link, sees, type Portal } from '../portal.js';

const RULE = 'Insurance/Departments/Property/Instructions';
const SENDER = 'rosalind@achterberg.example';

/** One story: each test goes on from the one before. */
export function journey(portal: () => Portal): void {
  let runPage: string;
  const currentRun = () => portal().json<Run>(`/api/runs/${runPage.split('/').at(-1)}`);

  it('opens an inbox that says what to do first, and runs a pasted message', async () => {
    const { page } = portal();
    await sees(page, 'No mail yet');
    await link(page, 'Try a message').first().click();
    await page.getByLabel('From').fill(SENDER);
    await page.getByLabel('To', { exact: true }).selectOption('claims@insurer.example');
    await page.getByLabel('Subject').fill('Sturm über dem Garten');
    await page
      .getByLabel('Message', { exact: true })
      .fill('On 20 October 2026 the storm smashed our greenhouse. My policy is POL-2026-7001.');
    await button(page, 'Run it').click();
    await page.waitForURL(/_runs/);
    runPage = page.url();
    // A server's first run is slow on a busy machine.
    await portal().json(`/api/runs/${runPage.split('/').at(-1)}?wait=120`);
    await sees(page, /^Done$/);
    expect(await currentRun()).toMatchObject({ title: 'Sturm über dem Garten', sender: SENDER, purpose: 'claim' });
  });

  it('draws the path of the run, with links to the versions that it read', async () => {
    const { page } = portal();
    const path = page.getByRole('region', { name: 'Path through the mesh' });
    // The steps arrive one by one, and the reply is the last.
    await path.filter({ hasText: /Reply/ }).waitFor();
    expect(await path.innerText()).toMatch(
      /Purpose.*Instructions.*Taking in a claim.*Further instructions.*Created.*Reply/s,
    );
    expect(await link(page, 'Open in Temporal').getAttribute('href')).toContain('/workflows/');
    await path.locator(`a[href="/${RULE}?version=1"]`).click();
    await sees(page, 'This is version 1');
  });

  it('marks the lines of a broken step', async () => {
    const { page } = portal();
    await link(page, 'Open its page').click();
    await link(page, 'Edit').click();
    const steps = page.getByLabel('Steps');
    const good = await steps.inputValue();
    await steps.fill(`- set: { a: 1 }\n- shout: loudly\n- load: No/Page\n${good}`);
    await sees(page, /^Line 2\. Step 2: unknown step 'shout'/);
    await sees(page, /^Line 3\. Step 3: load: there is no page at No\/Page/);
    expect(await page.locator('.at-fault').allTextContents()).toEqual(['- shout: loudly', '- load: No/Page']);
    await steps.fill('- set: [');
    await sees(page, /^Line 1\./);
    await steps.fill(good.replace('department: Property', 'department: Homes'));
  });

  it('rehearses the draft without saving it, and then saves it', async () => {
    const { page, json } = portal();
    await button(page, 'Rehearse').click();
    await sees(page, '1 of 1 past run would have gone differently');
    expect(await page.getByRole('region', { name: 'Rehearsal' }).locator('ins').allTextContents()).toContain('Homes');
    expect((await json<MeshNode>(`/api/nodes/${RULE}`)).version).toBe(1);
    // The save goes by that rehearsal, and asks for no other.
    await page.route('/api/rehearsals', (route) => route.abort());
    await button(page, 'Save').click();
    await sees(page, 'Version 2, by admin');
    await page.unrouteAll();
    expect(JSON.stringify(await json(`/api/nodes/${RULE}`))).toContain('Homes');
  });

  it('sends an edited draft from the inbox', async () => {
    const { page, smtp } = portal();
    await page.getByRole('link', { name: 'Inbox' }).first().click();
    await page.getByLabel(`Reply to ${SENDER}`).fill('We are on it.');
    await button(page, 'Confirm and send').click();
    await sees(page, 'Nothing is waiting for review');
    await page.goto(runPage);
    await sees(page, /^Sent$/);
    expect(smtp.received.map(({ to, email }) => [to, email.text?.trim()])).toEqual([[[SENDER], 'We are on it.']]);
  });

  it('undoes the run, and says that the reply cannot be taken back', async () => {
    const { page, api } = portal();
    await confirm(page, 'Undo');
    await sees(page, 'cannot be taken back');
    expect((await api(`/api/nodes/${(await currentRun()).wrote[0]!.path}`)).status).toBe(404);
  });

  it('restores the deleted record, and says why it is so', async () => {
    const { page } = portal();
    await link(page, (await currentRun()).wrote[0]!.path).click();
    await sees(page, 'This was deleted');
    await confirm(page, 'Restore');
    await link(page, 'Why is this so?').click();
    await link(page, `${RULE} v1`).waitFor();
    await link(page, 'The undo of a run').waitFor();
    expect(await link(page, 'Sturm über dem Garten').count()).toBeGreaterThan(0);
  });

  it('chats with a skill about the open node, by keyboard alone', async () => {
    const { page, json } = portal();
    await page.keyboard.press('Control+j');
    await sees(page, /^About /);
    await page.keyboard.type('/ass');
    await page.getByRole('option', { name: /assign/ }).waitFor();
    await page.keyboard.press('Enter');
    await page.keyboard.press('Enter');
    await sees(page, /is assigned to/);
    const { path } = (await currentRun()).wrote[0]!;
    expect(await page.getByRole('log').innerText()).toContain(`Patch ${path}`);
    expect((await json<MeshNode>(`/api/nodes/${path}`)).content).toHaveProperty('assignee');
    await page.keyboard.press('Control+j');
  });

  it('completes an @ path and runs a query, by keyboard alone', async () => {
    const { page } = portal();
    await page.keyboard.press('/');
    await page.getByRole('dialog').waitFor();
    await page.keyboard.type('@/Insurance/Pol');
    await page.getByRole('option', { name: /Policies/ }).waitFor();
    await page.keyboard.press('Enter');
    await page.waitForURL('/Insurance/Policies');
    await page.keyboard.press('Control+k');
    await page.getByRole('dialog').waitFor();
    await page.keyboard.type('nodeType:Policy policyNumber:POL-2026-7001');
    await page.keyboard.press('Enter');
    await sees(page, 'Insurance/Policies/POL-2026-7001');
    await page.keyboard.press('j');
    await page.keyboard.press('Enter');
    await page.waitForURL('/Insurance/Policies/POL-2026-7001');
  });
}
