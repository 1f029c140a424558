import type { RequestHandler } from 'express';
import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { SYSTEM } from '../mesh/caller.js';
import type { MailboxHealth } from '../mail/index.js';
import { countHeldUp, countOpenReviews, countVerdicts, oldestReviewSeconds } from '../runs/run-counts.js';
import type { PlatformServices } from './services.js';

interface Metric {
  name: string;
  help: string;
  /** With it, `read` gives a figure for each value of this label. */
  label?: string;
  read(services: PlatformServices): Promise<number | Record<string, number>>;
}

const ofMailboxes =
  (valueOf: (mailbox: MailboxHealth) => number): Metric['read'] =>
  async ({ mail }) => {
    const watched = (await mail.health(SYSTEM)).filter(({ state }) => state !== 'no-imap');
    return Object.fromEntries(watched.map((mailbox) => [mailbox.path, valueOf(mailbox)]));
  };

/** All are read from MongoDB, so every server gives the same figures. */
export const METRICS: Metric[] = [
  {
    name: 'meshflow_open_runs',
    help: 'Runs that are running, or waiting for a person',
    label: 'status',
    read: ({ runs }) => runs.countOpen(),
  },
  {
    name: 'meshflow_runs_needing_person',
    help: 'Runs that wait, are held up, failed or were handed over, and that nobody has dealt with',
    read: ({ runs }) => runs.countNeedingPerson(),
  },
  {
    name: 'meshflow_held_up_runs',
    help: 'Running runs that have stood still for longer than MESHFLOW_HELD_UP_MINUTES',
    read: ({ connections }) => countHeldUp(connections.db),
  },
  {
    name: 'meshflow_open_reviews',
    help: 'Runs that wait for a verdict',
    read: ({ connections }) => countOpenReviews(connections.db),
  },
  {
    name: 'meshflow_oldest_review_seconds',
    help: 'The age of the oldest run that waits for a verdict',
    read: ({ connections }) => oldestReviewSeconds(connections.db),
  },
  {
    name: 'meshflow_recent_verdicts',
    help: 'Runs of the last 24 hours that were confirmed, corrected or refused',
    label: 'verdict',
    read: ({ connections }) => countVerdicts(connections.db),
  },
  {
    name: 'meshflow_open_waits',
    help: 'Waits of cases whose clock has yet to start (set), runs (running) or should have ended them (overdue)',
    label: 'state',
    read: ({ cases }) => cases.countWaits(),
  },
  {
    name: 'meshflow_spent_today_usd',
    help: 'What models have cost since midnight UTC, for each mailbox and for learning, with calls under way',
    label: 'budget',
    read: ({ ledger }) => ledger.spentToday(),
  },
  {
    name: 'meshflow_mailbox_lag_seconds',
    help: 'How long new mail may have been waiting',
    label: 'mailbox',
    read: ofMailboxes(({ lagSeconds }) => lagSeconds),
  },
  {
    name: 'meshflow_mailbox_waiting_messages',
    help: 'Messages found in the folder and not yet stored',
    label: 'mailbox',
    read: ofMailboxes(({ waiting }) => waiting),
  },
  {
    name: 'meshflow_mailbox_up',
    help: '1 while the mailbox is being read',
    label: 'mailbox',
    read: ofMailboxes(({ state }) => Number(state === 'watching' || state === 'catching-up')),
  },
];

export function createMetrics(services: PlatformServices): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  for (const metric of METRICS) {
    const { name, help, label } = metric;
    new Gauge({
      name,
      help,
      labelNames: label ? [label] : [],
      registers: [registry],
      async collect() {
        const figures = await metric.read(services);
        this.reset();
        if (typeof figures === 'number') this.set(figures);
        else for (const [value, figure] of Object.entries(figures)) this.labels(value).set(figure);
      },
    });
  }
  return registry;
}

/** Labels by route, never by path: paths are users' text, and without number. */
export function timeRequests(registry: Registry): RequestHandler {
  const duration = new Histogram({
    name: 'meshflow_http_request_duration_seconds',
    help: 'Time from a request to the end of its answer',
    labelNames: ['route', 'status'],
    registers: [registry],
  });
  return (_req, res, next) => {
    const stop = duration.startTimer();
    res.once('finish', () => stop({ route: String(res.locals.routeId ?? 'other'), status: res.statusCode }));
    next();
  };
}
