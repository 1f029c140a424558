import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Collection, Db } from 'mongodb';
import pLimit, { type LimitFunction } from 'p-limit';
import { MeshflowError } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { pathKey } from '../../mesh/paths.js';
import { limitsOf, type Mailbox } from '../mailbox.js';
import { COUNTED_ONCE_MORE, hourlyRefusal, STILL_COUNTED, type Minute } from './hourly-count.js';
import type { QuotaReached } from './smtp.js';

/** Microsoft 365 refuses a fourth. */
const MAX_CONNECTIONS = 3;
const LOOK_AGAIN_MS = { first: 20, last: 250 };
/** A reply that waits for a pause looks this often, since new settings end the pause. */
const PAUSED_RETRY_MS = 60_000;

export interface SendTiming {
  /** The place of a process that has not renewed it for this long is free again. */
  leaseMs: number;
  /** How long a call waits for a place before it asks to be repeated. */
  waitMs: number;
  /** The pause after a 5xx answer, which stands for a limit by the hour or day, and after a 4xx answer. */
  pauseMs: number;
  shortPauseMs: number;
}

const TIMING: SendTiming = { leaseMs: 15_000, waitMs: 10_000, pauseMs: 15 * 60_000, shortPauseMs: 60_000 };

export interface Gate {
  _id: string;
  places: { id: string; until: Date }[];
  /** A reply counts from when it takes a place, and no longer if it leaves without having been handed over. */
  sent: Minute[];
  /** It stays after `until`, and lets one reply through at a time until one is accepted. */
  pause?: { id: string; account: string; until: Date; answer: string };
}

export interface Pause {
  until: Date;
  problem: string;
}

/** The right to one connection. */
export interface Place {
  pause(quota: QuotaReached): Promise<SendingPaused>;
  /** The message has gone, or may have, so it counts towards the hourly limit. */
  count(): void;
  /** Ends the pause that this connection was probing. */
  accepted(): Promise<void>;
}

export class SendingPaused extends MeshflowError {
  constructor({ until, problem }: Pause) {
    const retryAfterMs = Math.max(1000, Math.min(PAUSED_RETRY_MS, until.getTime() - Date.now()));
    super('rate_limited', problem, { retryAfterMs });
  }
}

/** Who may connect to each mailbox's SMTP server and send, among all processes. It goes by MongoDB's clock. */
export class SmtpGate {
  private readonly gates: Collection<Gate>;
  private readonly timing: SendTiming;
  /** Within a process a place passes to the next in line at once, and only the first few ask MongoDB. */
  private readonly lines = new Map<string, LimitFunction>();

  constructor(db: Db, timing?: Partial<SendTiming>) {
    this.gates = db.collection('mailbox_gates');
    this.timing = { ...TIMING, ...timing };
  }

  /** `work` must have closed its connection when it ends. Throws `rate_limited` to be called again later. */
  async enter<Result>(
    mailbox: Mailbox,
    work: (place: Place) => Promise<Result>,
    { isSending = true } = {},
  ): Promise<Result> {
    const key = keyOf(mailbox);
    const line = this.lines.get(key) ?? pLimit(MAX_CONNECTIONS);
    this.lines.set(key, line);
    const deadline = Date.now() + this.timing.waitMs;
    return new Promise((resolve, reject) => {
      let isLate = false;
      const timer = setTimeout(() => {
        isLate = true;
        reject(crowded(mailbox));
      }, this.timing.waitMs);
      line(async () => {
        clearTimeout(timer);
        if (!isLate) resolve(await this.occupy(mailbox, work, { isSending, deadline }));
      }).catch(reject);
    });
  }

  /** The pauses in force, by the path of the mailbox. */
  async pauses(mailboxes: Mailbox[]): Promise<Map<string, Pause>> {
    // Past its end a pause matters only until the replies that wait have looked again.
    const recent = { 'pause.until': { $gt: new Date(Date.now() - PAUSED_RETRY_MS) } };
    const gates = new Map((await this.gates.find(recent).toArray()).map((gate) => [gate._id, gate]));
    return new Map(
      mailboxes.flatMap((mailbox) => {
        const pause = pauseFor(mailbox, gates.get(keyOf(mailbox)));
        return pause ? [[mailbox.path, shown(pause)]] : [];
      }),
    );
  }

  private async occupy<Result>(
    mailbox: Mailbox,
    work: (place: Place) => Promise<Result>,
    { isSending, deadline }: { isSending: boolean; deadline: number },
  ): Promise<Result> {
    const id = randomUUID();
    const gate = { _id: keyOf(mailbox) };
    let probed: Gate['pause'];
    let uncounted: Minute | undefined;
    for (let waitMs = LOOK_AGAIN_MS.first; ; waitMs = Math.min(2 * waitMs, LOOK_AGAIN_MS.last)) {
      const found = await this.takePlace(mailbox, id, isSending);
      probed = isSending ? pauseFor(mailbox, found) : undefined;
      uncounted = isSending ? found?.sent.at(-1) : undefined;
      if (found?.places.some((place) => place.id === id)) break;
      if (probed && probed.until > new Date()) throw new SendingPaused(shown(probed));
      const refusal = isSending && found && hourlyRefusal(mailbox, found.sent);
      if (refusal) throw refusal;
      if (Date.now() > deadline) throw crowded(mailbox);
      await sleep(waitMs);
    }
    const renewed = { $cond: [{ $eq: ['$$this.id', id] }, this.lease(id), '$$this'] };
    const renew = (): Promise<unknown> =>
      this.gates.updateOne(gate, [{ $set: { places: { $map: { input: '$places', in: renewed } } } }]);
    const heartbeat = setInterval(() => void renew().catch(() => undefined), this.timing.leaseMs / 5);
    try {
      return await work({
        pause: (quota) => this.pause(mailbox, quota),
        count: () => (uncounted = undefined),
        accepted: async () => {
          if (probed) await this.gates.updateOne({ ...gate, 'pause.id': probed.id }, { $unset: { pause: true } });
        },
      });
    } finally {
      clearInterval(heartbeat);
      const refund = uncounted && { $inc: { 'sent.$[own].count': -1 } };
      const arrayFilters = uncounted && [{ 'own.until': uncounted.until }];
      // If this fails, the lease runs out.
      await this.gates
        .updateOne(gate, { $pull: { places: { id } }, ...refund }, { arrayFilters, writeConcern: { w: 1 } })
        .catch(() => undefined);
    }
  }

  private takePlace(mailbox: Mailbox, id: string, isSending: boolean): Promise<Gate | null> {
    const held = { $filter: { input: { $ifNull: ['$places', []] }, cond: { $gt: ['$$this.until', '$$NOW'] } } };
    const isPaused = isSending && { $eq: ['$pause.account', { $literal: accountOf(mailbox) }] };
    const room = { $cond: [isPaused, { $cond: [{ $gt: ['$pause.until', '$$NOW'] }, 0, 1] }, MAX_CONNECTIONS] };
    const isWithinLimit = !isSending || { $lt: [{ $sum: '$sent.count' }, limitsOf(mailbox).perHour] };
    const isAdmitted = { $and: [{ $lt: [{ $size: '$places' }, room] }, isWithinLimit] };
    const places = { $cond: [isAdmitted, { $concatArrays: ['$places', [this.lease(id)]] }, '$places'] };
    const sent = isSending ? { $cond: [isAdmitted, COUNTED_ONCE_MORE, '$sent'] } : '$sent';
    const update = [{ $set: { places: held, sent: STILL_COUNTED } }, { $set: { places, sent } }];
    const options = { upsert: true, returnDocument: 'after', writeConcern: { w: 1 } } as const;
    return this.gates.findOneAndUpdate({ _id: keyOf(mailbox) }, update, options);
  }

  private lease(id: string): object {
    return { id, until: { $add: ['$$NOW', this.timing.leaseMs] } };
  }

  private async pause(mailbox: Mailbox, { message, isBrief }: QuotaReached): Promise<SendingPaused> {
    const until = new Date(Date.now() + (isBrief ? this.timing.shortPauseMs : this.timing.pauseMs));
    const pause = { id: randomUUID(), account: accountOf(mailbox), until, answer: message };
    await this.gates.updateOne({ _id: keyOf(mailbox) }, { $set: { pause } });
    return new SendingPaused(shown(pause));
  }
}

const keyOf = (mailbox: Mailbox): string => pathKey(mailbox.key);

const accountOf = ({ content: { address, smtp } }: Mailbox): string =>
  stableId(JSON.stringify([smtp?.host, smtp?.port, smtp?.user ?? address]));

function pauseFor(mailbox: Mailbox, gate: Gate | null | undefined): Gate['pause'] {
  return gate?.pause?.account === accountOf(mailbox) ? gate.pause : undefined;
}

function shown({ until, answer }: { until: Date; answer: string }): Pause {
  const time = `${until.toISOString().slice(11, 16)} UTC`;
  return { until, problem: `Sending is paused. ${answer} Replies wait, and one is tried at ${time}.` };
}

function crowded({ path }: Mailbox): MeshflowError {
  const problem = `The ${MAX_CONNECTIONS} connections that ${path} may have to its SMTP server are in use.`;
  return new MeshflowError('rate_limited', problem, { retryAfterMs: 1000 });
}
