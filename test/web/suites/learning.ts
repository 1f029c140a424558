import { beforeAll, expect, it } from '@jest/globals';
import type { Run } from '../../../src/runs/run-schema.js';
import { HOURS, openLibrary, RENEW, RENEWING, type Library } from '../../support/library.js';
import { until } from '../../support/work.js';
import { faultsOf } from '../axe.js';
import { button, link, sees, type Portal } from '../portal.js';

const MARKUP = '<img src=x onerror=alert(1)> **bold**';

/** One story: each test goes on from the one before. */
export function learning(portal: () => Portal): void {
  let library: Library;
  let renewal: Run;
  const dialog = () => portal().page.getByRole('dialog');
  const cardOf = (path: string) => portal().page.getByRole('article', { name: `Proposal for ${path}` });
  const versionOf = async (path: string) => (await library.node(path)).version;
  async function editSteps(path: string, steps: string): Promise<void> {
    await portal().page.goto(`/${path}?tab=edit`);
    await portal()
      .page.getByLabel(/^Steps/)
      .fill(steps);
  }

  beforeAll(async () => {
    library = await openLibrary(portal().api);
    renewal = await library.confirmed('My novel', 'Please renew my book.');
    await library.confirmed('Opening', 'When are you open?');
    await library.refused('A wedding', 'When are you open for a wedding?');
  });

  it('says how proposals come about while there is none', async () => {
    const { page } = portal();
    await page.goto('/');
    await page.getByRole('link', { name: 'Proposals' }).click();
    await sees(page, /When you correct a mail in review/);
  });

  it('asks before saving a rule that breaks a reviewed mail, and rehearses one draft once', async () => {
    const { page } = portal();
    await editSteps(RENEWING, '- escalate: Ask the librarian.');
    await button(page, 'Save').click();
    await dialog().getByText('Your draft breaks 1 reviewed mail').waitFor();
    expect(await dialog().getByRole('link', { name: 'My novel' }).getAttribute('href')).toBe(`/_runs/${renewal.id}`);
    expect(await dialog().getByRole('cell').allInnerTexts()).toEqual(['Needs a person', 'No', 'Yes']);
    expect(await faultsOf(page)).toEqual([]);
    await button(page, 'Keep editing').click();
    await page.getByRole('region', { name: 'Rehearsal' }).getByText('It fixes 0 and breaks 1 of').waitFor();
    expect(await versionOf(RENEWING)).toBe(1);

    await page.route('/api/rehearsals', (route) => route.abort(), { times: 1 });
    await button(page, 'Save').click();
    await dialog().getByText('Your draft breaks 1 reviewed mail').waitFor();
    await page.unrouteAll();
    await button(page, 'Save anyway').click();
    await sees(page, 'Saved. It fixes 0 and breaks 1 of');
    expect(await versionOf(RENEWING)).toBe(2);
  });

  it('saves a rule that breaks nothing, and says what it fixed', async () => {
    const { page } = portal();
    await editSteps(RENEWING, '- reply: It is renewed.');
    await button(page, 'Save').click();
    await sees(page, 'Saved. It fixes 1 and breaks 0 of');
    await link(page, 'My novel').waitFor();
    expect(await versionOf(RENEWING)).toBe(3);
  });

  it('can save although the check hangs or fails, and keeps the draft meanwhile', async () => {
    const { page, takeMishaps } = portal();
    await editSteps(RENEWING, '- reply: Renewed.');
    await page.route('/api/rehearsals', (route) => route.abort(), { times: 1 });
    await button(page, 'Save').click();
    await dialog().getByText('Your draft could not be checked').waitFor();
    expect(takeMishaps()).toEqual([expect.stringContaining('ERR_FAILED')]);
    await page.keyboard.press('Escape');
    expect(await page.getByLabel(/^Steps/).inputValue()).toBe('- reply: Renewed.');
    expect(await versionOf(RENEWING)).toBe(3);

    await page.route('/api/rehearsals', () => undefined, { times: 1 });
    await button(page, 'Save').click();
    await button(page, 'Save without waiting').click();
    await sees(page, 'Version 4');
  });

  it('asks before a new purpose draws a reviewed mail away, from either form', async () => {
    const { page, api } = portal();
    for (const [address, name, description, submit] of [
      ['/_new?in=Library/Purpose&type=NodeType/Purpose', /^Name/, /^Description/, 'Create'],
      ['/_teach', /^What is one such/, /^What does the sender/, 'Teach it'],
    ] as const) {
      await page.goto(address);
      if (submit === 'Teach it') await page.getByLabel('Mailbox').selectOption('desk@library.example');
      else await page.getByLabel(/^Instructions/).fill(HOURS);
      await page.getByLabel(name).fill('novel');
      await page.getByLabel(description).last().fill('My novel');
      await page.getByLabel(/^Examples/).fill('My novel\nPlease renew my book.\nMy novel. Please renew my book.');
      await button(page, submit).click();
      await dialog().getByRole('link', { name: 'My novel' }).waitFor();
      await button(page, 'Keep editing').click();
      expect((await api('/api/nodes/Library/Purpose/novel')).status).toBe(404);
      page.once('dialog', (leaving) => void leaving.accept());
    }
    page.removeAllListeners('dialog');
  });

  it('shows where the words of a proposal came from, leaves one mail out, and accepts the rest', async () => {
    const { page } = portal();
    await library.resorted(`Atlas ${MARKUP}`, 'Are you open to letting me keep the atlas a little longer?');
    const other = await library.resorted('Comics', 'When are you able to give me more weeks with these comics?');
    const first = await library.proposalFor(RENEW, 2);
    await page.goto('/_proposals');
    const card = cardOf(RENEW);
    await card.getByText(/Fixes 2, breaks 0 of \d+ past mails/).waitFor();
    await page.getByRole('link', { name: 'Proposals 1' }).waitFor();
    expect(await card.locator('ins').innerText()).toBe(first.adds);
    expect((await card.locator('ins mark').allInnerTexts()).join()).toContain('keep the atlas');
    expect(await card.innerText()).toContain(
      `Atlas ${MARKUP} from ${first.sources.find(({ runId }) => runId !== other.id)!.sender}`,
    );
    expect(await card.locator('img').count()).toBe(0);
    expect(await faultsOf(page)).toEqual([]);

    await card.locator('li', { hasText: other.sender }).getByRole('button', { name: 'Leave out' }).click();
    await dialog().getByLabel('Note').fill('Not comics');
    await dialog().getByRole('button', { name: 'Leave out' }).click();
    await card.getByText(/Declined by admin.*Not comics/).waitFor();
    await button(page, 'Accept').click();
    await sees(page, /Accepted by admin.*as version 2/);
    const examples = (await library.node(RENEW)).content.examples.join();
    expect([examples.includes('atlas'), examples.includes('comics')]).toEqual([true, false]);

    await link(page, "The rule's history").click();
    await link(page, 'Why is this so?').click();
    await sees(page, 'from 1 mail. Rehearsed, it fixed 1 and broke 0.');
    await link(page, 'A proposal').click();
    await sees(page, /Accepted by admin/);
    await page.goto('/_proposals?status=declined');
    await sees(page, 'Not comics');
  });

  it('asks once more about a proposal that breaks a mail, and says when a colleague was first', async () => {
    const { page, takeMishaps } = portal();
    const { id } = await library.suggestHandingOver(MARKUP);
    await page.goto('/_proposals');
    await cardOf(HOURS).getByText(MARKUP, { exact: true }).waitFor();
    await button(page, 'Accept').click();
    await dialog().getByRole('link', { name: 'Opening' }).waitFor();
    await library.json(`/api/proposals/${id}/decline`, { json: {} });
    await button(page, 'Accept anyway').click();
    await sees(page, 'admin has already declined');
    await sees(page, /Declined by admin/);
    expect(takeMishaps()).toEqual([expect.stringContaining('409')]);
    expect(await versionOf(HOURS)).toBe(1);
  });

  it('says why a proposal was dropped', async () => {
    const json = { path: RENEWING, kind: 'prose', text: 'Be kind.', reason: 'Manners' };
    await library.json('/api/tools/suggest_edit', { json });
    await portal().page.goto('/_proposals?status=dropped');
    await cardOf(RENEWING).getByText('Dropped. It fixes no reviewed mail.').waitFor();
  });

  it('pins an example, lists it, and unpins it', async () => {
    const { page } = portal();
    await page.goto(`/_runs/${renewal.id}`);
    await button(page, 'Pin').click();
    await button(page, 'Unpin').waitFor();
    await link(page, 'All pinned examples').click();
    await page.locator('a.run').first().waitFor();
    expect(await page.locator('a.run strong').allInnerTexts()).toEqual(['My novel']);
    await page.locator('a.run').click();
    await button(page, 'Unpin').click();
    await until(async () => !(await library.run(renewal.id)).pinned);
  });
}
