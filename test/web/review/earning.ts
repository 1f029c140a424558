import { expect, test } from '@jest/globals';
import { until } from '../../support/work.js';
import { DESK } from '../../support/workshop.js';
import { faultsOf } from '../axe.js';
import type { Desk } from '../desk.js';
import { button, link } from '../portal.js';

export function earning(desk: () => Desk): void {
  test('the lead sets the bound and lets a purpose send, and a clerk whose checks find it wrong ends that', async () => {
    const { page, colleague, workshop, json, patch, current } = desk();
    // The count restarts, and leaves out what the other suites have reviewed.
    await patch('Workshop/Purpose/repair', { content: { description: 'Asks for a repair.' } });
    const rowOf = (on = page) =>
      on.getByRole('region', { name: 'desk@workshop.example' }).getByRole('listitem', { name: 'repair' });
    await page.goto('/');
    await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Autonomy' }).click();
    await rowOf().getByText('It needs 95%, which takes 75 more').waitFor();
    const section = page.getByRole('region', { name: 'desk@workshop.example' });
    await section.getByText('Change the bound or the sample').click();
    await section.getByLabel('The bound, in percent').fill('50');
    await section.getByLabel('Check one sent mail in').fill('1');
    await section.getByRole('button', { name: 'Save' }).click();
    await rowOf().getByText('It needs 50%, which takes 6 more').waitFor();

    for (let count = 0; count < 6; count++)
      await json(`/api/runs/${(await workshop.repair('lute')).id}/review`, { json: { verdict: 'confirm' } });
    await Promise.all([page.reload(), colleague.goto('/_autonomy')]);
    await rowOf(colleague).getByText('Whoever may change the mailbox').waitFor();
    await rowOf().getByText('Unchanged in 6 of 6 reviews').waitFor();
    await section.getByText('Change the bound or the sample').click();
    expect(await faultsOf(page)).toEqual([]);
    await button(page, 'Let it send').click();
    await button(page, 'Take it back').waitFor();

    await patch(DESK, { content: { autonomy: { bound: 0.95 } } });
    const runs = [];
    for (const item of ['<b>oboe', 'viola', 'tuba', 'drum']) runs.push(await workshop.repair(item));
    const last = runs.at(-1)!;
    await until(async () => (await current(last)).spotCheck);
    await colleague.goto('/');
    await link(colleague, 'Check 4').click();
    await colleague.getByText('We will mend your <b>oboe for 120').waitFor();
    expect(await faultsOf(colleague)).toEqual([]);
    await button(colleague, 'It was right').click();
    for (const { title } of runs.slice(1)) {
      await colleague
        .getByRole('article', { name: `Check of ${title}` })
        .getByLabel('say how')
        .fill('Too cheap.');
      await button(colleague, 'It was wrong').click();
    }
    await colleague.getByText('Nothing is waiting for a check.').waitFor();
    expect(await current(last)).toMatchObject({ spotCheck: 'wrong', needsPerson: true });

    await colleague.goto('/');
    await link(colleague, /'repair' no longer sends/).click();
    await rowOf(colleague)
      .getByText(/It lost the right to send on .* 3 of 3 checks/)
      .waitFor();
    expect(await faultsOf(colleague)).toEqual([]);
  });
}
