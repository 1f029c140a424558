// The part of a release's work that a team leaves open: reviews, cases, a proposal and a trial.
import { answering, FAULT, MAILBOX, mailOf, moveIn, PLUMBER } from '../cases/homes.js';
import { learnt } from '../learning/support.js';
import type { TestPlatform } from '../support/platform.js';
import { startSmtp } from '../support/smtp.js';
import { until } from '../support/work.js';

/** So that no deadline passes while later releases are tested. */
const FAR_OFF = '2099-01-01T00:00:00.000Z';

export async function workAtDesk({ platform, api }: TestPlatform) {
  const smtp = await startSmtp();
  const homes = await moveIn(api, smtp);
  try {
    await homes.patch('Homes/Trigger/morning', { content: { enabled: false } });
    const settled = await homes.order();
    await homes.confirm(await homes.missDeadline(settled.path));
    await homes.confirm(await homes.mail(PLUMBER, '£90. We can come on 14 March 2031.', answering(settled.job)));
    await until(async () => (await homes.node(settled.path)).content.isBooked);
    await homes.json(`/api/runs/${settled.run.id}/pin`, { json: {} });

    const open = await homes.order();
    await homes.json(`/api/waits/${open.wait.id}/move`, { json: { dueAt: FAR_OFF } });
    await homes.json(`/api/cases/${open.path}/notes`, { json: { text: 'The key is with a neighbour.' } });

    const unsorted = await homes.mail(open.tenant, 'A whole fortnight of silence from you.');
    const sorted = await homes.act(unsorted.id, 'review', { verdict: 'refuse', purpose: 'progress' });
    await homes.act(sorted.id, 'assign', { to: 'me' });
    await homes.json(`/api/runs/${sorted.id}/notes`, { json: { text: 'Rang the tenant.' } });
    const [proposal] = await learnt({ platform, json: homes.json });

    const { id: trial } = await homes.json('/api/trials', { json: { mailbox: MAILBOX } });
    await homes.json(`/api/trials/${trial}/files?name=old.eml`, { body: mailOf(open.tenant, FAULT) });
    await homes.json(`/api/trials/${trial}/start?wait=60`, { json: {} });

    const unreviewed = await homes.mail((await homes.newTenant()).tenant, FAULT);
    await homes.idle();
    await homes.patch(MAILBOX, { content: { smtp: null } });
    const waiting = { path: open.path, waitId: open.wait.id as string };
    return { desk: { waiting, unreviewed: { runId: unreviewed.id, path: unreviewed.case! }, proposal: proposal!.id } };
  } finally {
    await Promise.all([smtp.stop(), homes.leave()]);
  }
}
