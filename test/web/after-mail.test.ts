import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { CHROMIUM } from '../support/browser.js';
import { ask, button, sees, startPortal, type Portal } from './portal.js';

(CHROMIUM ? describe : describe.skip)('a chat about a mail', () => {
  let portal: Portal;
  beforeAll(async () => void (portal = await startPortal()));
  afterAll(() => portal.stop());

  it("shows its delegate's question once, in the panel and on the run's page", async () => {
    const { page, put, ingest, api } = portal;
    const skill = (id: string, tool: string, input: object) =>
      put(`Skill/${id}`, {
        ...{ name: id, nodeType: 'Skill' },
        content: { steps: [{ call: { tool, arguments: input } }, { reply: `The ${id} is over.` }] },
      });
    await put('Insurance/Old', { name: 'Old', nodeType: 'Markdown' });
    await skill('removal', 'Delete', { paths: ['Insurance/Old'] });
    await skill('errand', 'delegate_to_agent', { agentName: 'Worker', task: '/removal' });
    const { email } = await ingest('From: kim@example.com\r\nSubject: Lunch\r\n\r\nShall we have soup?\r\n');
    await page.goto(`/${email}`);
    await ask(page, '/errand now');
    const log = page.getByRole('log');
    await log.getByText('Waiting', { exact: true }).nth(1).waitFor();
    await log.getByText(/This run has read inbound mail.*would remove "Old"/s).waitFor();

    await log.getByRole('link', { name: 'Assistant’s run' }).click();
    await page.getByRole('main').getByRole('region', { name: 'Approval' }).waitFor();
    await log.getByRole('button', { name: 'Approve' }).click();
    await sees(page, 'The errand is over.');
    await button(page, 'Approve').first().waitFor({ state: 'detached' });
    expect((await api('/api/nodes/Insurance/Old')).status).toBe(404);
    expect(portal.takeMishaps()).toEqual([]);
  });
});
