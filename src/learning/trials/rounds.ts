// One start of a trial, as the steps that its workflow asks for. Each is safe to repeat.
import { setTimeout as sleep } from 'node:timers/promises';
import { isRefusal, messageOf } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import type { Double } from '../../hindsight/doubles.js';
import type { PastMessage } from '../../mail/past/past-mail.js';
import type { Moment } from '../../mesh/node.js';
import type { Job } from '../../runs/jobs.js';
import { reopen } from './archive.js';
import { clearDouble, resultOf, storeDouble, unknown, type Setting } from './doubles.js';
import { fetchDays } from './fetch-days.js';
import type { GiveWay } from './give-way.js';
import { groupMail } from './groups.js';
import { TO_TRY, type HeldMail, type Result, type TrialParts, type TrialRecord } from './records.js';
import { countsOf } from './summary.js';
import { placesOf } from './threads.js';

/**
 * What a mail costs the machine. Its own time does not tell, since that includes the model's. The time to set it up
 * does, and it grows as the machine gets slower or busier.
 */
const MAIL_WORK = { timesSetUp: 6, leastMs: 120, mostMs: 2_000, newShare: 0.3 };
/** A model's time is not the machine's, so with one several mails are under way. */
const AT_ONCE_WITH_MODEL = 4;
const POLL_MS = 200;
/** As much of a thread as is read, and as is worth copying for each of its mails. */
const EARLIER = { mails: 18, bytes: 50 * 1024 * 1024 };
const WRITE_BATCH = 200;

export type RoundJob = Job<{ trial: string; round: number; asOf: Moment; budgetUsd?: number }>;

export interface Schedule {
  from: number;
  count: number;
  atOnce: number;
}

export type Staged = Double | 'known' | 'stopped';

export const jobIdOf = (trial: string, round: number): string => stableId('trial', trial, String(round));

/** Only the workflow that started a double may drive it, so one that replaces it makes its own. */
const doubleIdOf = (job: RoundJob, index: number): string =>
  stableId(job._id, String(job.replacements ?? 0), String(index));

const UNTRIED = { ...TO_TRY, result: { $exists: false } };

export class Rounds {
  private workMs = MAIL_WORK.leastMs;

  constructor(
    private readonly parts: TrialParts,
    private readonly giveWay: GiveWay,
  ) {}

  /** Gathers the mail and gives each its turn, the first time. Then it only says where to go on. */
  async plan(job: RoundJob, signal: AbortSignal): Promise<Schedule> {
    const { trials, mails, providers } = this.parts;
    const { trial: _id, round, budgetUsd } = job.plan;
    await trials.updateOne({ _id, round: { $lt: round } }, { $set: { round, budgetUsd } });
    const trial = await trials.findOne({ _id });
    if (trial && trial.plannedRound !== round) await this.noting(job, () => this.gather(job, trial, signal));
    const turnOf = async (order: 1 | -1): Promise<number | undefined> =>
      (await mails.findOne({ trial: _id, ...UNTRIED }, { sort: { 'place.index': order } }))?.place?.index;
    const [from = 0, last = -1] = (await this.goesOn(job)) ? await Promise.all([turnOf(1), turnOf(-1)]) : [];
    return { from, count: last + 1, atOnce: providers.serving ? AT_ONCE_WITH_MODEL : 1 };
  }

  /** Waits for the mail's turn, and stores its double for the workflow to start. */
  async stage(job: RoundJob, index: number, signal: AbortSignal): Promise<Staged> {
    const { mails, mail } = this.parts;
    const { trial: trialId, asOf, budgetUsd } = job.plan;
    const own = { trial: trialId, 'place.index': index, result: { $exists: false } };
    const thread = (await mails.findOne(own))?.place?.thread;
    if (thread === undefined) return 'known';
    // A follow-up needs to know what came of the mail before it.
    const ahead = { 'place.thread': thread, 'place.index': { $lt: index }, result: { $exists: false } };
    while ((await mails.countDocuments(ahead)) && (await this.goesOn(job))) await sleep(POLL_MS, undefined, { signal });
    await this.giveWay.rest(this.workMs, signal, () => this.goesOn(job));
    signal.throwIfAborted();
    const began = performance.now();
    const trial = await this.goesOn(job);
    if (!trial) return 'stopped';
    const mailbox = await this.noting(job, () => mail.mailbox(trial.mailboxKey));

    const id = doubleIdOf(job, index);
    const held = await mails.findOne(own);
    if (!held) return 'known';
    if (held.double && held.double !== id) await clearDouble(this.parts, held.double);
    await mails.updateOne(own, { $set: { double: id } });
    const store = async (): Promise<Result | undefined> => {
      const [last, { earlier, outcome }] = [await reopen(this.parts, held), await this.before(held)];
      if (!last) return unknown('It has been erased.');
      const whole = { earlier, last, isFromOutsider: held.place?.isFromOutsider === true };
      return storeDouble(this.parts, held, whole, { id, jobId: job._id, asOf, budgetUsd, mailbox, earlier: outcome });
    };
    const result = await store().catch((error: unknown) => {
      if (isRefusal(error)) return unknown(messageOf(error));
      throw error;
    });
    const workMs = Math.min(
      Math.max((performance.now() - began) * MAIL_WORK.timesSetUp, MAIL_WORK.leastMs),
      MAIL_WORK.mostMs,
    );
    this.workMs += (workMs - this.workMs) * MAIL_WORK.newShare;
    // Whoever stopped the trial or erased the mail just now has not seen this double.
    if (!result && (await this.goesOn(job)) && (await mails.countDocuments(own))) return { _id: id, kind: 'mail' };
    if (result) await mails.updateOne(own, { $set: { result } });
    await this.clear(job, id);
    return 'known';
  }

  /** Stores what a double has done, and clears it away. */
  async judge(job: RoundJob, index: number, double: string): Promise<void> {
    const { mails, runs } = this.parts;
    const own = { trial: job.plan.trial, 'place.index': index, double, result: { $exists: false } };
    const wasCutShort = (await runs.countDocuments({ _id: double, status: 'cancelled' })) && !(await this.goesOn(job));
    if (!wasCutShort && (await mails.countDocuments(own)))
      await mails.updateOne(own, { $set: { result: await resultOf(this.parts, double, job.plan.budgetUsd) } });
    if (double === doubleIdOf(job, index)) await this.clear(job, double);
  }

  /** False if there is mail left to try. */
  async close(job: RoundJob, signal: AbortSignal): Promise<boolean> {
    const { trial } = job.plan;
    if ((await this.goesOn(job)) && (await this.parts.mails.countDocuments({ trial, ...UNTRIED }))) return false;
    await groupMail(this.parts, trial, this.giveWay.pacer(signal));
    return true;
  }

  /** For a job that ends, however it does. */
  async tidy(job: RoundJob): Promise<void> {
    for (const double of await this.parts.mails.distinct('double', { trial: job.plan.trial }))
      if (double) await this.clear(job, double);
  }

  private async clear({ plan: { trial } }: RoundJob, double: string): Promise<void> {
    await clearDouble(this.parts, double);
    await this.parts.mails.updateOne({ trial, double }, { $unset: { double: true } });
  }

  /** The trial, unless it has been stopped or deleted, or its starter removed. */
  private async goesOn({ plan, caller }: RoundJob): Promise<TrialRecord | undefined> {
    const { trials, store } = this.parts;
    const own = { _id: plan.trial };
    if ((await store.people()).isRemoved(caller)) await trials.updateOne(own, { $set: { stoppedRound: plan.round } });
    return (await trials.findOne({ ...own, stoppedRound: { $ne: plan.round } })) ?? undefined;
  }

  private async gather(job: RoundJob, trial: TrialRecord, signal: AbortSignal): Promise<void> {
    const { trials, mails } = this.parts;
    const { _id } = trial;
    const pace = this.giveWay.pacer(signal);
    const goesOn = async (): Promise<boolean> => (await pace(), Boolean(await this.goesOn(job)));
    if (trial.days && !trial.isFetched && (await goesOn())) await fetchDays(this.parts, trial, { signal, goesOn });
    const { counts, planned, tried } = await countsOf(this.parts, _id);
    if (planned > 0 && tried === planned) await trials.updateOne({ _id }, { $set: { before: counts } });
    await mails.updateMany({ trial: _id }, { $unset: { place: true, result: true, group: true } });

    const projection = { text: 0, people: 0 };
    const all = await mails.find({ trial: _id }, { sort: { date: 1, _id: 1 }, projection }).toArray();
    const { places, inbound } = await placesOf(all, trial.limit);
    const writes = [...places].map(([id, place]) => ({
      updateOne: { filter: { _id: id }, update: { $set: { place } } },
    }));
    for (let start = 0; start < writes.length; start += WRITE_BATCH) {
      await mails.bulkWrite(writes.slice(start, start + WRITE_BATCH));
      await pace();
    }
    const $set = {
      plannedRound: job.plan.round,
      own: all.length - inbound,
      pastLimit: Math.max(0, inbound - trial.limit),
    };
    await trials.updateOne({ _id }, { $set, $unset: { problem: true, made: true } });
  }

  /** Temporal's history keeps no message, so the trial does. */
  private async noting<Value>({ plan }: RoundJob, work: () => Promise<Value>): Promise<Value> {
    try {
      return await work();
    } catch (error) {
      await this.parts.trials.updateOne({ _id: plan.trial }, { $set: { problem: messageOf(error) } });
      throw error;
    }
  }

  /** The thread before a mail, and what the rules would have made of it. */
  private async before(held: HeldMail): Promise<{ earlier: PastMessage[]; outcome?: Setting['earlier'] }> {
    const { _id, date, place } = held;
    if (place?.thread === _id) return { earlier: [] };
    const filter = { 'place.thread': place?.thread, $or: [{ date: { $lt: date } }, { date, _id: { $lt: _id } }] };
    const found = await this.parts.mails.find(filter, { sort: { date: -1, _id: -1 }, limit: EARLIER.mails }).toArray();
    const earlier: PastMessage[] = [];
    let bytes = 0;
    for (const mail of found) {
      const reopened = (bytes += mail.size) <= EARLIER.bytes && (await reopen(this.parts, mail));
      if (reopened) earlier.unshift(reopened);
    }
    const results = found.flatMap(({ result }) => result ?? []);
    const outcome = {
      purpose: results.flatMap(({ purposes }) => purposes)[0],
      wroteRecords: results.some(({ wroteRecords }) => wroteRecords),
    };
    return { earlier, outcome: results.length > 0 ? outcome : undefined };
  }
}
