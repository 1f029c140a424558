import { expect, it } from '@jest/globals';
import type { MeshNode } from '../../../src/mesh/node.js';
import type { Run } from '../../../src/runs/run-schema.js';
import { apiAt } from '../../support/api-client.js';
import { ask, button, confirm, link, sees, UNCONFIRMED, type Portal } from '../portal.js';

export function teamwork(portal: () => Portal): void {
  it('shows an escalated file in the inbox, and sends the answer to it', async () => {
    const { page, smtp } = portal();
    await page.goto('/_try');
    const buffer = Buffer.from(
      'From: kim@example.com\r\nTo: claims@insurer.example\r\nSubject: Lunch\r\n\r\nShall we have soup?\r\n',
    );
    await page
      .getByLabel(/drop an \.eml file/)
      .setInputFiles({ name: 'lunch.eml', mimeType: 'message/rfc822', buffer });
    await sees(page, 'Handed over to a person');
    await link(page, 'Inbox').click();
    await page.getByRole('region', { name: 'Needs a person' }).getByText('Lunch').click();
    await page.getByLabel('Your answer to kim@example.com').fill('Gladly.');
    await button(page, 'Send and mark as handled').click();
    await sees(page, 'Handled by admin');
    await sees(page, /^Sent$/);
    expect(smtp.received.at(-1)?.email.text?.trim()).toBe('Gladly.');
  });

  it('shows a reviewer the question and the prose that no model has read', async () => {
    const { page, put, ingest } = portal();
    const steps = [{ judge: { isUrgent: 'Is the piano needed this week?' } }, { reply: 'We will tune it.' }];
    const content = { content: 'A *grand* piano always goes to the master.', steps };
    await put('Insurance/Tuning', { name: 'Tuning', nodeType: 'Instructions', content });
    const asks = 'Please tune my piano.';
    const purpose = { description: asks, examples: [asks], instructions: 'Insurance/Tuning' };
    await put('Insurance/Purpose/tuning', { name: 'Tuning', nodeType: 'Purpose', content: purpose });
    const { id } = await ingest(`From: ivo@example.com\r\nSubject: Piano\r\n\r\n${asks}\r\n`);
    await page.goto(`/?review=${id}`);
    const request = page.getByRole('region', { name: 'Request: Tuning' });
    expect(await request.getByLabel('Is the piano needed this week?').inputValue()).toBe('No');
    expect(await request.innerText()).toMatch(/Guessed.*No model has read.*A grand piano always goes to the master/s);
  });

  it('lists set-aside mail with the reason, and handles it anyway', async () => {
    const { page, ingest } = portal();
    await ingest(
      'From: news@example.com\r\nPrecedence: bulk\r\nSubject: Garden chairs\r\n\r\nSpecial offer: half price.\r\n',
    );
    await page.goto('/_set-aside');
    await sees(page, 'It is list or bulk mail, and no purpose matches it.');
    await button(page, 'Handle anyway').click();
    await sees(page, 'Nothing is set aside');
    await link(page, 'Inbox').click();
    await page.getByRole('region', { name: 'Needs a person' }).getByText('Garden chairs').waitFor();
  });

  it("shows a colleague's answer beside the thread that it refers to", async () => {
    const { page, ingest } = portal();
    await ingest('From: lee@example.com\r\nMessage-ID: <cake@example.com>\r\nSubject: Cake\r\n\r\nWhich cake?\r\n');
    const { id } = await ingest('From: sam@example.com\r\nIn-Reply-To: <cake@example.com>\r\n\r\nLemon.\r\n');
    await page.goto(`/_runs/${id}`);
    await page.getByRole('region', { name: 'The thread that it refers to' }).getByText('Which cake?').waitFor();
  });

  it('shows a view, a delegation and an approval in the chat', async () => {
    const { page, put, json } = portal();
    const skill = (id: string, steps: object[]) =>
      put(`Skill/${id}`, { name: id, nodeType: 'Skill', content: { steps } });
    const call = (tool: string, input: object) => ({ call: { tool, arguments: input } });
    await put('Agent/Careful', {
      name: 'Careful',
      nodeType: 'Agent',
      order: 9,
      content: { plugins: ['Mesh'], approve: [{ tool: 'Patch' }], delegations: [{ agentPath: 'Agent/Worker' }] },
    });
    await skill('greet', [{ reply: 'Greetings from the delegate.' }]);
    await skill('tour', [
      call('NavigateTo', { path: '@/Insurance/Policies/POL-2026-7001' }),
      call('delegate_to_agent', { agentName: 'Worker', task: '/greet' }),
      call('Patch', { path: 'Payables', fields: { description: 'Toured' } }),
      { reply: 'The tour is over.' },
    ]);
    // The agent is chosen before the page's node is known, and the agents for that node come after the message has gone.
    const holdBack = async (url: RegExp) => {
      let release = () => {};
      const released = new Promise<void>((resolve) => (release = resolve));
      await page.route(url, (route) => released.then(() => route.continue()));
      return release;
    };
    const [locate, list] = [await holdBack(/\/api\/locate/), await holdBack(/\/api\/agents\?contextPath=./)];
    await page.goto('/Payables');
    await button(page, 'Chat').click();
    await page.getByLabel('Agent', { exact: true }).selectOption('Agent/Careful');
    locate();
    const sent = page.waitForRequest((request) => request.method() === 'POST' && request.url().endsWith('/api/runs'));
    await ask(page, '/tour now');
    const message = (await sent).postDataJSON();
    list();
    await page.unrouteAll({ behavior: 'wait' });
    expect(message).toMatchObject({ agentName: 'Agent/Careful' });
    await page.getByRole('log').getByText('rosalind@achterberg.example').waitFor();
    await page.locator('.delegation').getByText('Greetings from the delegate.').waitFor();
    await button(page, 'Approve').click();
    await sees(page, 'The tour is over.');
    expect(await json('/api/nodes/Payables')).toMatchObject({ description: 'Toured' });
  });

  it("passes a rejection's note to the run", async () => {
    const { page, json } = portal();
    const { id } = await json<Run>('/api/runs?wait=60', { json: { task: '/tour', agentName: 'Agent/Careful' } });
    await page.goto(`/_runs/${id}`);
    await page.getByLabel('Note', { exact: true }).fill('Not today');
    await button(page, 'Reject').click();
    await sees(page, 'Rejected: Patch');
    expect((await json<Run>(`/api/runs/${id}?wait=60`)).approvals).toMatchObject([
      { approved: false, note: 'Not today' },
    ]);
  });

  it('cancels a waiting run, and retries it', async () => {
    const { page, json } = portal();
    const { id } = await json<Run>('/api/runs?wait=60', { json: { task: '/tour', agentName: 'Agent/Careful' } });
    await page.goto(`/_runs/${id}`);
    await confirm(page, 'Cancel the run');
    await sees(page, 'Cancelled by admin');
    await button(page, 'Retry').click();
    await page.getByText('Cancelled by admin').first().waitFor({ state: 'detached' });
    expect((await json<Run>(`/api/runs/${id}?wait=60`)).status).not.toBe('cancelled');
  });

  it('settles one unconfirmed reply as sent, and another as not sent, and discards that', async () => {
    const { page, json, api, ingest } = portal();
    const { email, thread } = await ingest(`From: ${UNCONFIRMED}\r\nSubject: Tea\r\n\r\nShall we have tea?\r\n`);
    const answer = (body: string) => json<MeshNode>(`/api/emails/${email}/reply`, { json: { body } });
    const [arrived, lost] = [await answer('At four.'), await answer('At five.')];
    await page.goto(`/${thread}`);
    const card = (text: string) => page.getByRole('article').filter({ hasText: text });
    await card('At four.').getByRole('button', { name: 'It was sent' }).click();
    await sees(page, /^Sent$/);
    await card('At five.').getByRole('button', { name: 'It was not sent' }).click();
    await sees(page, /^Not sent$/);
    await confirm(page, 'Discard');
    expect(await json(`/api/nodes/${arrived.path}`)).toMatchObject({ content: { status: 'Sent' } });
    expect((await api(`/api/nodes/${lost.path}`)).status).toBe(404);
  });

  it('invites a Viewer, who sees one space and cannot edit it', async () => {
    const { page, newPage } = portal();
    await page.goto('/_settings/people');
    const form = page.getByRole('region', { name: 'People' });
    await form.getByLabel('Name').fill('Zoë Test');
    await form.getByLabel('Space').selectOption('Payables');
    await form.getByLabel('Role').selectOption('Viewer');
    await button(page, 'Invite').click();

    const guest = await newPage();
    await guest.goto(await page.getByLabel('Send this link to Zoë Test').inputValue());
    await sees(guest, 'Welcome, Zoë Test');
    await button(guest, 'Sign in').dblclick();
    await guest.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Payables' }).click();
    await link(guest, /Invoices/).waitFor();
    expect(await guest.getByRole('link', { name: /^(Edit|New|Insurance)$/ }).count()).toBe(0);
    expect(await guest.evaluate('document.cookie')).toBe('');
    await guest.context().close();
  });

  it('cancels a link, refuses a reserved name, and removes a person with their role', async () => {
    const { page, newPage, takeMishaps } = portal();
    await page.goto('/_settings/people');
    const people = page.getByRole('region', { name: 'People' });
    const row = people.getByRole('listitem').filter({ hasText: 'Zoë Test' });
    await row.getByRole('button', { name: 'New sign-in link' }).click();
    const url = await page.getByLabel('Send this link to Zoë Test').inputValue();
    const guest = await newPage();
    await guest.goto(url);
    await row.getByRole('button', { name: 'Cancel' }).waitFor();
    await row.getByRole('button', { name: 'Cancel' }).click();
    await page.getByLabel('Send this link to Zoë Test').waitFor({ state: 'detached' });
    await button(guest, 'Sign in').click();
    await sees(guest, /This sign-in link was cancelled.*Ask your admin for a new one/);
    await guest.context().close();
    expect(takeMishaps()).toEqual([expect.stringContaining('401')]);

    await people.getByLabel('Name').fill('Públic');
    await people.getByLabel('Space').selectOption('Insurance');
    await button(page, 'Invite').click();
    await sees(page, /cannot have the id 'public': it stands for everybody/);
    expect(takeMishaps()).toEqual([expect.stringContaining('400')]);

    await row.getByRole('button', { name: 'Remove' }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
    await sees(page, 'No grants yet');
    await row.waitFor({ state: 'detached' });
  });

  it('keeps a chat private, and applies a skill only to the node that is open', async () => {
    const { page, put, json, url } = portal();
    await put('Skill/where', {
      name: 'where',
      nodeType: 'Skill',
      content: { steps: [{ reply: 'At [{{ contextPath }}].' }] },
    });
    await put('onlooker', { name: 'Onlooker', nodeType: 'User' });
    const content = { accessObject: 'onlooker', roles: [{ role: 'Viewer' }] };
    await put('Payables/_Access/onlooker_Access', { name: 'Onlooker', nodeType: 'AccessAssignment', content });
    const { rawToken } = await json<{ rawToken: string }>('/api/tokens', { json: { label: 'x', userId: 'onlooker' } });

    await page.goto('/Payables');
    await ask(page, '/where first');
    await sees(page, 'At [Payables].');
    expect(await (await apiAt(url, rawToken)('/api/runs')).text()).not.toContain('/where');
    await page
      .getByRole('navigation', { name: 'Main' })
      .getByRole('link', { name: /^Inbox/ })
      .click();
    await sees(page, 'Open a node to ask about it');
    await page.getByLabel('Your message').fill('/where second');
    await page.keyboard.press('Enter');
    await sees(page, 'At [].');
  });

  it('makes a token with the line for an MCP client, and revokes it', async () => {
    const { page, url } = portal();
    await page.goto('/_settings/tokens');
    await page.getByLabel('What is it for?').fill('Laptop');
    await button(page, 'Create a token').click();
    const line = await page.getByLabel('To connect Claude Code, run').inputValue();
    const api = apiAt(url, /Bearer (mf_[\w-]+)/.exec(line)![1]);
    expect(line).toContain(`${url}/mcp`);
    expect((await api('/api/me')).status).toBe(200);
    await confirm(page, 'Revoke');
    expect((await api('/api/me')).status).toBe(401);
  });
}
