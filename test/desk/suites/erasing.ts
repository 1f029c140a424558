import { expect, test } from '@jest/globals';
import { ADMIN } from '../../../src/mesh/caller.js';
import { expire } from '../../../src/privacy/retention.js';
import { answering, FAULT, MAILBOX, PLUMBER } from '../../cases/homes.js';
import { collectionsWith } from '../../support/collections.js';
import { until } from '../../support/work.js';
import { UNCLEAR, type Office } from '../office.js';

const DAY_MS = 86_400_000;

export function erasing(office: () => Office): void {
  test('with records, nothing stored names the person any more, and the preview has changed nothing', async () => {
    const { json, put, mail, confirm, arrival, node, db, idle } = office();
    const [sender, phone] = ['o.fenwick@tenant.example', '07700 900461'];
    const content = { flat: '9 Mill Row', household: [sender, 'lodger@tenant.example'] };
    await put('Homes/Tenancies/mill-9', { name: 'Mill Row', nodeType: 'Homes/Type/Tenancy', content });
    const run = await mail(`Odile Fenwick <${sender}>`, `${FAULT} Ask for Odile Fenwick on ${phone}.`);
    await confirm(run);
    const job = await arrival(PLUMBER, 'Mill Row');
    await confirm(await mail(PLUMBER, 'Odile Fenwick knows. Our price is £90.', answering(job)));
    await arrival(sender, 'agreed the price');
    await until(async () => (await node(run.case!)).content.isBooked);
    await idle();

    const request = { sender, records: true, also: [phone] };
    const preview = await json('/api/erasures', { json: { ...request, dryRun: true } });
    expect(preview.records).toEqual(expect.arrayContaining([run.case, 'Homes/Tenancies/mill-9']));
    expect((await node(run.case!)).content.tenantEmail).toBe(sender);
    expect(await json('/api/erasures', { json: request })).toEqual({ ...preview, dryRun: undefined });
    expect(await collectionsWith(db, /fenwick|900461/i)).toEqual([]);
    expect((await node(run.case!)).content).toMatchObject({ quote: 90, flat: '9 Mill Row' });
    expect((await node('Homes/Tenancies/mill-9')).content.household).toContain('lodger@tenant.example');
  });

  test('mail is kept for ever by default, and with keepDays until it is both old and settled', async () => {
    const { mail, act, patch, platform, api, run } = office();
    const [settled, waiting] = [await mail('p@x.example', UNCLEAR), await mail('q@x.example', UNCLEAR)];
    await act(settled.id, 'handled');
    const { jobs } = platform.desk;
    for (const [index, { id, sender }] of [settled, waiting].entries())
      await jobs.addResult('rehearsal', index, sender, { _id: id, sender });
    async function keptAfter(days: number) {
      await expire(
        { ...platform.desk, cases: platform.cases, proposals: platform.proposals },
        Date.now() + days * DAY_MS,
      );
      return Promise.all([settled, waiting].map(async ({ email }) => (await api(`/api/nodes/${email}`)).ok));
    }
    expect(await keptAfter(5000)).toEqual([true, true]);
    await patch(MAILBOX, { content: { keepDays: 30 } });
    expect(await keptAfter(29)).toEqual([true, true]);
    expect(await keptAfter(31)).toEqual([false, true]);
    expect(await jobs.resultsOf('rehearsal')).toEqual(['q@x.example']);
    expect((await run(settled.id)).summary).toContain('keeps mail for 30 days');
    await patch(MAILBOX, { content: { keepDays: null } });
  });

  test('receipts expire, unless their run can still go on', async () => {
    const { mail, newTenant, order, db, platform } = office();
    const [open, { run: closed }] = [await mail((await newTenant()).tenant, FAULT), await order()];
    for (const { id } of [open, closed])
      await platform.store.as(ADMIN, { operationKey: `${id}/0/step` }).patch('Homes', { description: id });
    const receipts = db.collection<{ _id: string }>('operations');
    const counts = () =>
      Promise.all([open, closed].map(({ id }) => receipts.countDocuments({ _id: RegExp(`^${id}`) })));
    const before = await counts();
    expect(Math.min(...before)).toBeGreaterThan(0);
    await receipts.updateMany({ usedAt: { $exists: true } }, { $set: { usedAt: new Date(Date.now() - 31 * DAY_MS) } });
    await expire({ ...platform.desk, cases: platform.cases, proposals: platform.proposals });
    expect(await counts()).toEqual([before[0], 0]);
  });
}
