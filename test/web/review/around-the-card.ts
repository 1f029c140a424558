import { expect, it } from '@jest/globals';
import { DESK, repairOf } from '../../support/workshop.js';
import { cardOf, pressToConfirm, type Desk } from '../desk.js';
import { button, confirm, link, sees } from '../portal.js';

export function aroundTheCard(desk: () => Desk): void {
  it('marks an unchecked record in lists and on its page, and leads to its card', async () => {
    const { page, workshop } = desk();
    const run = await workshop.repair('bicycle');
    const { path } = run.wrote[0]!;
    for (const list of ['/Workshop/Jobs', '/_search?q=unchecked:true', '/_search?q=unchecked:true select:item']) {
      await page.goto(list);
      await page.locator('li, tr').filter({ hasText: 'bicycle' }).getByRole('link', { name: 'Unchecked' }).waitFor();
    }
    await page.goto(`/${path}`);
    await link(page, 'Review the run').click();
    await cardOf(page, run).waitFor();
    await pressToConfirm(page);
    await sees(page, 'Confirmed: My bicycle');
    await page.goto(`/${path}`);
    await sees(page, 'Version');
    expect(await page.getByText('Unchecked').count()).toBe(0);
  });

  it("shows each request, the reading and the review on a run's page, where a discarded reply leaves the mail open", async () => {
    const { page, workshop, current, sentTo } = desk();
    const [mend, hours] = ['Please mend my drum for £40.', 'When are you open?'];
    const run = await workshop.mail(
      {
        requests: [
          { purpose: 'repair', words: [mend] },
          { purpose: 'hours', words: [hours] },
        ],
        readings: [repairOf({ item: 'drum', price: { value: 40, words: '£40' } })],
      },
      { Subject: 'Two things', body: `${mend} ${hours}` },
    );
    await page.goto(`/_runs/${run.id}`);
    await sees(page, 'Repair, Hours');
    await link(page, 'Waits for a person').waitFor();
    const path = page.getByRole('region', { name: 'Path through the mesh' });
    await path.getByText('Created').waitFor();
    expect(await path.innerText()).toMatch(/request 1.*request 2.*Read the mail.*Item: drum.*Created.*Reply.*Review/s);

    await confirm(page, 'Discard');
    await page.getByLabel(`Your answer to ${run.sender}`).waitFor();
    expect(await current(run)).toMatchObject({ needsPerson: true, review: 'open' });
    expect(sentTo(run)).toEqual([]);
  });

  it('approves the edited text, where a mailbox has replies approved', async () => {
    const { page, workshop, patch, sentTo } = desk();
    await patch(DESK, { content: { replies: 'approve' } });
    const run = await workshop.repair('flute').finally(() => patch(DESK, { content: { replies: 'draft' } }));
    await page.goto(`/_runs/${run.id}`);
    await page.getByLabel('Text of the reply').fill('Come at noon.');
    await button(page, 'Approve').click();
    await sees(page, /^Sent$/);
    await sees(page, 'Corrected by admin');
    expect(sentTo(run)).toEqual(['Come at noon.']);
  });
}
