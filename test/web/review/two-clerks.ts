import { expect, it } from '@jest/globals';
import type { Page } from 'playwright-core';
import { openCard, pressToConfirm, replyBox, type Desk } from '../desk.js';
import { button, sees } from '../portal.js';

/** Holds back a page's next POST, so that another clerk acts between the click and its arrival. */
async function delayNextPost(page: Page): Promise<{ isHeld: Promise<unknown>; release: () => void }> {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route('**/api/**', async (route) => {
    if (route.request().method() === 'POST') await released;
    await route.continue();
  });
  return { isHeld: page.waitForRequest((request) => request.method() === 'POST'), release };
}

export function twoClerks(desk: () => Desk): void {
  it('tells the second who confirmed, sends once, and shows what they had typed', async () => {
    const { page, colleague, workshop, sentTo, takeMishaps } = desk();
    const run = await workshop.repair('violin');
    await Promise.all([openCard(page, run), openCard(colleague, run)]);
    await replyBox(page, run).fill('Mine.');
    const { isHeld, release } = await delayNextPost(page);
    await pressToConfirm(page, 'Control+Enter');
    await isHeld;
    await pressToConfirm(colleague);
    await sees(colleague, 'Confirmed: My violin');
    release();
    await sees(page, /bea has already confirmed/);
    await sees(page, 'What you typed was not sent');
    await sees(page, 'Mine.');
    await page.unrouteAll({ behavior: 'wait' });
    expect(sentTo(run)).toEqual([expect.stringMatching(/^We will mend your violin/)]);
    expect(takeMishaps()).toEqual([expect.stringContaining('409')]);
  });

  it('tells the second who answered a hand-over', async () => {
    const { page, colleague, workshop, sentTo, takeMishaps } = desk();
    const run = await workshop.mail({ requests: ['none'] }, { Subject: 'Lunch', body: 'Soup?' });
    for (const [clerk, text] of [[page, 'No.'] as const, [colleague, 'Gladly.'] as const]) {
      await clerk.goto(`/_runs/${run.id}`);
      await clerk.getByLabel(`Your answer to ${run.sender}`).fill(text);
    }
    const { isHeld, release } = await delayNextPost(page);
    await button(page, 'Send and mark as handled').click();
    await isHeld;
    await button(colleague, 'Send and mark as handled').click();
    await sees(colleague, 'Handled by bea');
    const refusal = page.waitForResponse(/\/reply$/);
    release();
    expect((await refusal).status()).toBe(409);
    await sees(page, 'Handled by bea');
    await sees(page, 'What you typed was not sent');
    await page.unrouteAll({ behavior: 'wait' });
    expect(sentTo(run)).toEqual(['Gladly.']);
    expect(takeMishaps()).toEqual([expect.stringContaining('409')]);
  });

  it('sends one of several answers that arrive together', async () => {
    const { api, workshop, sentTo } = desk();
    const run = await workshop.mail({ requests: ['none'] }, { Subject: 'Tea', body: 'Tea?' });
    const texts = ['At three.', 'At four.', 'At five.'];
    const answer = async (body: string) =>
      (await api(`/api/emails/${run.email}/reply`, { json: { body, run: run.id } })).status;
    const statuses = await Promise.all(texts.map(answer));
    expect(statuses.toSorted()).toEqual([200, 409, 409]);
    const winner = texts[statuses.indexOf(200)]!;
    expect(await answer(winner)).toBe(200);
    expect(sentTo(run)).toEqual([winner]);
  });
}
