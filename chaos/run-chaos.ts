import { setTimeout as sleep } from 'node:timers/promises';
import type { MeshNode } from '../src/mesh/node.js';
import type { Run } from '../src/runs/run-schema.js';
import type { Teardown } from '../src/runtime/teardown.js';
import { startAnthropic } from '../test/support/anthropic.js';
import { apiAt } from '../test/support/api-client.js';
import { startDovecot } from '../test/support/dovecot.js';
import { until, workAt } from '../test/support/work.js';
import { auditCases, type CaseFaults, type Haul } from './audit-cases.js';
import { audit, type Evidence, type Faults } from './audit.js';
import { businessNodes, MAILBOXES, messagesOf, PICKUPS } from './business.js';
import { startCarrier } from './carrier.js';
import { startClerks } from './clerks.js';
import { startFleet, type Fleet, type FleetOptions, type Hit } from './fleet.js';
import { answer } from './model.js';
import { planBlows, type Shape } from './plan.js';
import { startRecipients } from './recipients.js';
import { HAULS, startYard, type Yard } from './yard.js';

/** Mail is delivered so many blows ahead of the replies, so that intake is under fire to the end too. */
const BLOWS_AHEAD = 3;
/** With no reply for this long, nothing more is waited for. */
const STALL_MS = 120_000;
const POLL_MS = 1_000;

type Work = ReturnType<typeof workAt>;

export interface Report {
  hits: Hit[];
  /** How much of the work was done under fire. */
  repliesBeforeLastHit: number;
  sent: number;
  unknown: number;
  bookings: number;
  notices: number;
  clerks: Evidence['clerks'];
  hauls: Haul[];
  /** The cases with a mail or a call whose outcome a person has to look up. */
  flaggedCases: number;
  faults: Faults & CaseFaults & { crashes: string[]; openRuns: string[] };
}

export async function runChaos(
  options: Shape & FleetOptions & { say(line: string): void },
  teardown: Teardown,
): Promise<Report> {
  const dovecot = teardown.add(await startDovecot());
  const smtp = teardown.add(await startRecipients());
  const carrier = teardown.add(await startCarrier());
  const yard = teardown.add(await startYard(dovecot, options.cases));
  const model = await startAnthropic(answer);
  teardown.add({ stop: model.close });
  const fleet = await startFleet(options, model.url, teardown);
  await fleet.untilUp();
  const work = workAt(apiAt(fleet.urls[0]!));
  const nodes = businessNodes({ imap: (user) => dovecot.settings(user), smtp: smtp.settings, carrierUrl: carrier.url });
  for (const [path, node] of [...nodes, ...yard.nodes]) await work.put(path, node);
  const clerks = teardown.add(await startClerks(fleet.urls));

  const messages = messagesOf(options.messages);
  const blows = planBlows(options);
  const ahead = Math.ceil((messages.length * BLOWS_AHEAD) / (blows.length + 1));
  let delivered = 0;
  async function deliverUpTo(count: number): Promise<void> {
    const wave = messages.slice(delivered, count);
    delivered += wave.length;
    for (const user of MAILBOXES) {
      await dovecot.deliver(
        user,
        wave.flatMap(({ mailbox, raw }) => (mailbox === user ? [raw] : [])),
      );
    }
    await yard.deliverShare(delivered / messages.length);
  }

  await deliverUpTo(ahead);
  // The first kill is a worker's own, just after a commit.
  await until(() => fleet.hits.length > 0);
  for (const [index, blow] of blows.entries()) {
    await deliverUpTo(blow.afterReplies + ahead);
    await smtp.untilReplies(() => blow.afterReplies - clerks.refusals(), STALL_MS);
    if (blow.afterMs > 0) await sleep(blow.afterMs);
    await fleet.strike(blow);
    options.say(`${index + 1}/${blows.length}: ${blow.signal} to ${blow.kind}, ${smtp.replies.length} replies so far`);
  }
  await deliverUpTo(messages.length);

  return settle(work, fleet, yard, { orders: messages, smtp, bookings: carrier.bookings, clerks, hits: fleet.hits });
}

/** Waits until nothing is missing or open, or nothing moves any more. */
async function settle(
  work: Work,
  fleet: Fleet,
  yard: Yard,
  known: Omit<Evidence, 'records' | 'emails' | 'runs'>,
): Promise<Report> {
  const { smtp, hits, bookings, clerks } = known;
  const lastHit = hits.at(-1)!.at;
  const hasStalled = () => Date.now() > Math.max(lastHit, smtp.replies.at(-1)?.at ?? 0) + STALL_MS;

  async function look(isLastLook: boolean): Promise<Report | undefined> {
    if (!isLastLook && (await work.json('/api/runs?status=running&limit=1')).items.length > 0) return undefined;
    const runs = await allOf<Run>(work, 'runs', {});
    const pickups = await allOf<MeshNode<object>>(work, 'search', { q: `namespace:${PICKUPS}` });
    const mail = await allOf<{ content: Evidence['emails'][number] }>(work, 'search', { q: 'namespace:Depot/_Email' });
    const records = pickups.map(({ content, unchecked }) => ({ ...content, unchecked }));
    const emails = mail.map(({ content }) => content);
    const openRuns = runs.filter(isOpen).map(({ title }) => title);
    const cases = await allOf<MeshNode<object>>(work, 'search', { q: `namespace:${HAULS}` });
    const hauls = cases.map(({ path, content }) => ({ ...content, path }));
    const faults = { ...audit({ ...known, records, emails, runs }), ...auditCases({ yard, hauls, runs }) };
    const unfinished = [
      faults.lostCases,
      faults.lostAnswers,
      openRuns,
      faults.lost,
      faults.unsettledReplies,
      faults.unchecked,
      faults.unkeptVerdicts,
    ];
    if (unfinished.flat().length > 0 && !isLastLook) return undefined;
    return {
      hits,
      repliesBeforeLastHit: smtp.replies.filter(({ at }) => at <= lastHit).length,
      sent: emails.filter(({ status }) => status === 'Sent').length,
      unknown: emails.filter(({ status }) => status === 'Unknown').length,
      bookings: bookings.length,
      notices: smtp.notices.length,
      clerks,
      hauls,
      flaggedCases: new Set(runs.flatMap((run) => (run.needsPerson && run.case) || [])).size,
      faults: { ...faults, crashes: fleet.crashes, openRuns },
    };
  }

  for (; ; await sleep(POLL_MS)) {
    // The server or MongoDB may still be on its way back.
    const report = await (hasStalled() ? look(true) : look(false).catch(() => undefined));
    if (report) return report;
  }
}

function isOpen({ status, review }: Run): boolean {
  return status === 'running' || status === 'waiting' || review === 'open';
}

async function allOf<Item>(work: Work, list: 'runs' | 'search', filter: Record<string, string>): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await work.json(
      `/api/${list}?${new URLSearchParams({ ...filter, limit: '200', ...(cursor && { cursor }) })}`,
    );
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}
