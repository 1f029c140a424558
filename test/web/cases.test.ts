import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { answering, FAULT, type Homes, moveIn, PLUMBER, SECRETS } from '../cases/homes.js';
import { CHROMIUM } from '../support/browser.js';
import { until } from '../support/work.js';
import { faultsOf } from './axe.js';
import { cardOf, openCard, pressToConfirm } from './desk.js';
import { button, confirm, link, type Portal, sees, startPortal } from './portal.js';

(CHROMIUM ? describe : describe.skip)('a case in the portal', () => {
  let portal: Portal;
  let homes: Homes;
  beforeAll(async () => {
    portal = await startPortal(SECRETS);
    homes = await moveIn(portal.api, portal.smtp);
  });
  afterAll(() => portal.stop().then(homes.leave));
  afterEach(() => expect(portal.takeMishaps()).toEqual([]));

  test('is worked from the report to the booking', async () => {
    const { page } = portal;
    const { tenant } = await homes.newTenant();
    const request = await homes.mail(tenant, FAULT);
    const path = request.case!;
    const newest = async (title: string) =>
      homes.run((await until(async () => (await homes.runs()).find((run) => run.title.includes(title)))).id);

    await openCard(page, request);
    await page.getByLabel(`Mail to ${PLUMBER}`).fill('Please mend the <b>tap</b>.');
    await page.reload();
    await cardOf(page, request).waitFor();
    await pressToConfirm(page);
    const job = await homes.arrival(PLUMBER, 'Please mend the <b>tap</b>.');

    await page.goto(`/${path}`);
    await sees(page, 'Please mend the <b>tap</b>.');
    await button(page, 'Move the deadline').click();
    await page.getByLabel('New deadline').fill('2020-01-01T09:00');
    await button(page, 'Move it').click();
    await sees(page, 'The deadline passed.');
    await openCard(page, await newest('no answer from contractor'));
    await pressToConfirm(page);
    await homes.arrival(PLUMBER, 'We have had no answer');

    const quote = await homes.mail(
      'fitter@ballcock.example',
      'Our price is £640. We can come on 14 March 2031.',
      answering(job),
    );
    await page.goto(`/_runs/${quote.id}`);
    await button(page, 'Admit as contractor').click();
    await button(page, 'Approve').click();
    await link(page, 'Review it').click();
    await pressToConfirm(page);
    await homes.arrival(tenant, 'Friday, 14 March');
    await until(() => homes.booked.length > 0);

    await page.goto(`/${path}`);
    await page.getByLabel('A note for staff').fill('The key is next door.');
    await button(page, 'Add the note').click();
    await sees(page, 'Note by admin');
    await sees(page, 'From the contractor, fitter@ballcock.example');
    expect(await faultsOf(page)).toEqual([]);

    await page.goto('/Homes/Connection/accounts');
    await sees(page, 'accounts__book: HTTP 201');
    await page.goto('/Homes/Trigger/morning');
    await sees(page, 'Next run');
  });

  test('tells the office in the inbox, and lets a person stop waiting', async () => {
    const { page } = portal;
    const [silent, settled] = [await homes.order(), await homes.order()];
    await homes.confirm(await homes.missDeadline(silent.path));
    await homes.missDeadline(silent.path);
    await page.goto('/');
    await sees(page, `has not answered about ${silent.ticket}`);
    await button(page, 'Dismiss').click();
    await button(page, 'Dismiss').waitFor({ state: 'detached' });

    await page.goto(`/${settled.path}`);
    await confirm(page, 'Stop waiting');
    await sees(page, 'admin ended it.');
  });
});
