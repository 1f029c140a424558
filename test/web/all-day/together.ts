import { expect, it } from '@jest/globals';
import { readFile } from 'node:fs/promises';
import { packagePath } from '../../../src/runtime/package-path.js';
import { settled } from '../../support/browser.js';
import { until } from '../../support/work.js';
import { button, confirm, link, MAILBOX, sees } from '../portal.js';
import { expectAccessible, type Team } from './team.js';

export function together(team: () => Team): void {
  it('assigns a mail, rings the bell, and keeps an open run up to date', async () => {
    const { page, editor, stray, smtp, patch } = team();
    await patch(MAILBOX, { content: { target: '4h' } });
    const [{ id }] = [await stray('Lunch'), await stray('Supper')];
    await page.goto(`/_runs/${id}`);
    await page.getByLabel('Assigned to').selectOption('edda');
    await page.getByLabel('A note for staff').fill('She rang twice.');
    await button(page, 'Add the note').click();
    await sees(page, /Note by admin/);

    await editor.goto('/');
    const waiting = editor.getByRole('region', { name: 'Needs a person' });
    await button(editor, 'Unassigned').click();
    await waiting.getByText('Supper').waitFor();
    await waiting.getByText('Lunch').waitFor({ state: 'detached' });
    await button(editor, 'Mine').click();
    await waiting
      .getByRole('listitem')
      .filter({ hasText: 'Lunch' })
      .getByText(/ left$/)
      .waitFor();
    await expectAccessible(editor);
    await button(editor, 'All').click();
    await button(editor, 'Notices: 1').click();
    await expectAccessible(editor);
    await editor.getByRole('link', { name: 'Assigned to you by admin: Lunch' }).click();
    await sees(editor, 'She rang twice.');
    await until(() => smtp.received.find(({ to }) => to.includes('edda@insurer.example')));

    await editor.getByText('Forward', { exact: true }).click();
    await editor.getByLabel('Forward to').fill('cook@canteen.example');
    await button(editor, 'Forward it').click();
    await sees(editor, 'Forwarded to cook@canteen.example.');
    await editor.getByLabel('Your answer to').fill('Gladly.');
    await button(editor, 'Send and mark as handled').click();
    await sees(page, 'Handled by edda');
    await sees(editor, 'edda has written in this conversation');
    await expectAccessible(editor);
    await button(editor, 'Hand it back to the agent').click();
    await button(editor, 'Hand it back to the agent').waitFor({ state: 'detached' });
  });

  it('offers a Viewer nothing that they may not do, and says that a draft is a draft', async () => {
    const { viewer, page, postRaw, stray, json } = team();
    const claim = await postRaw(await readFile(packagePath('samples/1-chimney.eml')));
    const acts = /^(Send|Undo|Confirm|Refuse|Discard|Retry|Mark|Take it|Forward|Add|Edit|Delete|Move$|Teach|Try a)/;
    const pages = [`/_runs/${(await stray('Tea')).id}`, `/?review=${claim.id}`, `/${claim.case}`, `/_runs/${claim.id}`];
    for (const path of pages) {
      await viewer.goto(path);
      await settled(viewer);
      const offers = await viewer.locator('button, summary, a.button, a.item').allInnerTexts();
      expect(offers.filter((offer) => acts.test(offer.trim()))).toEqual([]);
    }
    await sees(viewer, 'Drafted, and not sent');
    await expectAccessible(viewer);
    await viewer.goto('/_settings/mailboxes');
    await sees(viewer, 'What you are told');
    expect(await viewer.getByRole('navigation', { name: 'Settings' }).innerText()).toMatch(/^Notices\s+Tokens\s+MCP$/);
    await viewer.getByLabel('Overdue').selectOption('Not at all');
    await button(viewer, 'Save').click();
    await sees(viewer, 'Saved.');
    expect((await json('/api/nodes/vic')).content).toMatchObject({ notices: { overdue: 'off' } });

    await json(`/api/emails/${claim.replies[0]}/discard`, { json: {} });
    await page.goto(`/_runs/${claim.id}`);
    await sees(page, 'Discarded, and never sent');
  });

  it("lets a space's Admin give a colleague a role", async () => {
    const { invite, node } = team();
    const boss = await invite('Boss', 'Admin');
    await (await invite('Newt', 'Viewer')).context().close();
    await boss.goto('/_settings/people');
    await boss.getByLabel('Person').selectOption('newt');
    await boss.getByLabel('Space').selectOption('Insurance');
    await boss.getByLabel('Role').selectOption('Editor');
    await button(boss, 'Grant').click();
    await until(async () => (await node('Insurance/_Access/newt_Access')).content.roles[0].role === 'Editor');
    await boss.context().close();
  });

  it('finds mail by its words, in the list and in a plain search', async () => {
    const { editor, stray } = team();
    await stray('Garden', 'The quince has fallen.');
    await editor.goto('/_runs');
    await editor.getByLabel('Sender, subject or words').fill('quince');
    await button(editor, 'Find').click();
    await editor.getByText('Supper').waitFor({ state: 'detached' });
    await sees(editor, 'Garden');
    await editor.goto('/_search?q=quince');
    await editor.getByRole('region', { name: 'Mail' }).getByText('Garden').waitFor();
  });

  it('recalls a version of a rule from its history', async () => {
    const { page, postRaw, run } = team();
    const { id } = await postRaw(await readFile(packagePath('samples/2-parkschaden.eml'), 'utf8'));
    await page.goto('/Insurance/Claims/Instructions?tab=history');
    await link(page, 'Recall').first().click();
    await sees(page, /would be undone/);
    await expectAccessible(page);
    await page.getByLabel(/Handle their mail again/).uncheck();
    await confirm(page, 'Recall');
    await sees(page, /^Recalled /);
    expect((await run(id)).undone).toBeDefined();
  });

  it('closes the menu with Esc, and says so when signing out has failed', async () => {
    const { editor, takeMishaps } = team();
    await editor.goto('/');
    await button(editor, 'Menu').click();
    await editor.route('**/api/session', (route) => route.abort());
    await button(editor, 'Sign out').click();
    await sees(editor, /You are still signed in/);
    await editor.unrouteAll();
    await editor.keyboard.press('Escape');
    expect(await editor.evaluate('document.activeElement.ariaLabel + document.activeElement.ariaExpanded')).toBe(
      'Menufalse',
    );
    expect(takeMishaps()).toEqual([expect.stringContaining('ERR_FAILED')]);
  });
}
