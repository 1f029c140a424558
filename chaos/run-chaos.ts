import { setTimeout as sleep } from 'node:timers/promises';
import type { Teardown } from '../src/runtime/teardown.js';
import { apiAt } from '../test/support/api-client.js';
import { startDovecot } from '../test/support/dovecot.js';
import { until, workAt } from '../test/support/work.js';
import { audit, type Evidence, type Faults } from './audit.js';
import { businessNodes, IMAP_USER, messagesOf } from './business.js';
import { startFleet, type Fleet, type FleetOptions, type Hit } from './fleet.js';
import { planBlows, type Shape } from './plan.js';
import { startRecipients } from './recipients.js';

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
  faults: Faults & { crashes: string[]; openRuns: string[] };
}

export async function runChaos(
  options: Shape & FleetOptions & { say(line: string): void },
  teardown: Teardown,
): Promise<Report> {
  const dovecot = teardown.add(await startDovecot());
  const smtp = teardown.add(await startRecipients());
  const fleet = await startFleet(options, teardown);
  await fleet.untilUp();
  const work = workAt(apiAt(fleet.url));
  const nodes = businessNodes({ imap: dovecot.settings(IMAP_USER), smtp: smtp.settings });
  for (const [path, node] of Object.entries(nodes)) await work.put(path, node);

  const messages = messagesOf(options.messages);
  const blows = planBlows(options);
  const ahead = Math.ceil((messages.length * BLOWS_AHEAD) / (blows.length + 1));
  let delivered = 0;
  async function deliverUpTo(count: number): Promise<void> {
    const wave = messages.slice(delivered, count).map(({ raw }) => raw);
    delivered += wave.length;
    await dovecot.deliver(IMAP_USER, wave);
  }

  await deliverUpTo(ahead);
  // The first kill is a worker's own, just after a commit.
  await until(() => fleet.hits.length > 0);
  for (const [index, blow] of blows.entries()) {
    await deliverUpTo(blow.afterReplies + ahead);
    await smtp.untilReplies(blow.afterReplies, STALL_MS);
    if (blow.afterMs > 0) await sleep(blow.afterMs);
    await fleet.strike(blow);
    options.say(`${index + 1}/${blows.length}: ${blow.signal} to ${blow.kind}, ${smtp.replies.length} replies so far`);
  }
  await deliverUpTo(messages.length);

  return settle(work, fleet, { subjects: messages.map(({ subject }) => subject), smtp, hits: fleet.hits });
}

/** Waits until nothing is missing or open, or nothing moves any more. */
async function settle(work: Work, fleet: Fleet, known: Omit<Evidence, 'records' | 'emails'>): Promise<Report> {
  const { smtp, hits } = known;
  const lastHit = hits.at(-1)!.at;
  const hasStalled = () => Date.now() > Math.max(lastHit, smtp.replies.at(-1)?.at ?? 0) + STALL_MS;

  async function look(isLastLook: boolean): Promise<Report | undefined> {
    const openRuns = (await work.json('/api/runs?status=running')).items.map(({ title }: { title: string }) => title);
    if (openRuns.length > 0 && !isLastLook) return undefined;
    const records = await contentsOf<Evidence['records'][number]>(work, 'namespace:Depot/Pickups');
    const emails = await contentsOf<Evidence['emails'][number]>(work, 'namespace:Depot/_Email');
    const faults = audit({ ...known, records, emails });
    if (faults.lost.length + faults.unsettledReplies.length > 0 && !isLastLook) return undefined;
    return {
      hits,
      repliesBeforeLastHit: smtp.replies.filter(({ at }) => at <= lastHit).length,
      sent: emails.filter(({ status }) => status === 'Sent').length,
      unknown: emails.filter(({ status }) => status === 'Unknown').length,
      faults: { ...faults, crashes: fleet.crashes, openRuns },
    };
  }

  for (; ; await sleep(POLL_MS)) {
    // The server or MongoDB may still be on its way back.
    const report = await (hasStalled() ? look(true) : look(false).catch(() => undefined));
    if (report) return report;
  }
}

async function contentsOf<Content>(work: Work, q: string): Promise<Content[]> {
  const contents: Content[] = [];
  let cursor: string | undefined;
  do {
    const page = await work.json(`/api/search?${new URLSearchParams({ q, limit: '200', ...(cursor && { cursor }) })}`);
    contents.push(...page.items.map(({ content }: { content: Content }) => content));
    cursor = page.next;
  } while (cursor);
  return contents;
}
