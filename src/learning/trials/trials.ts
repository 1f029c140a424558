import { randomUUID } from 'node:crypto';
import type { Db } from 'mongodb';
import { MeshflowError, unlessRefused } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { messagesIn } from '../../common/mbox.js';
import type { Page } from '../../common/page.js';
import type { Waiting } from '../../hindsight/recalls.js';
import { emailNamespace, MAX_MESSAGE_BYTES } from '../../mail/email.js';
import type { Mailbox } from '../../mail/mailbox.js';
import { isUnrestricted, personKey, type Caller } from '../../mesh/caller.js';
import { partitionOf } from '../../mesh/paths.js';
import { unlessDuplicate } from '../../common/mongodb/duplicate-key.js';
import { KEPT_SECONDS } from '../../runs/jobs.js';
import { hold, remove } from './archive.js';
import { estimate } from './estimate.js';
import { countDays } from './fetch-days.js';
import { GiveWay } from './give-way.js';
import { MAX_TRIALS } from './limits.js';
import { makePurpose } from './make-purpose.js';
import { openRecords, type Records, type TrialParts, type TrialRecord } from './records.js';
import type { MadePurpose, NewPurpose, Trial, TrialHead, TrialRequest, TriedMail } from './reports.js';
import { jobIdOf, Rounds, type RoundJob } from './rounds.js';
import { countsOf, findingsOf, groupsIn, nothingTried, triedMail, type MailFilter } from './summary.js';

const MAX_LISTED = 100;

interface SavedFile {
  name: string;
  /** For a piece of an mbox: how many messages came before it. */
  before?: number;
  chunks: AsyncIterable<Uint8Array>;
}

export async function openTrials(parts: Omit<TrialParts, keyof Records> & { db: Db }): Promise<Trials> {
  return new Trials({ ...parts, ...(await openRecords(parts.db)) });
}

/** Shows what today's rules would have done with a mailbox's old mail, and writes and sends nothing. */
export class Trials {
  readonly rounds: Rounds;
  private readonly giveWay: GiveWay;

  constructor(private readonly parts: TrialParts) {
    this.giveWay = new GiveWay(parts.runs);
    this.rounds = new Rounds(parts, this.giveWay);
  }

  async create(
    caller: Caller,
    { mailbox: path, days, limit }: TrialRequest,
    key: string = randomUUID(),
  ): Promise<Trial> {
    const { trials, mail } = this.parts;
    const mailbox = await mail.past.mailboxFor(caller, path);
    await this.requireEditor(caller, mailbox);
    const [owner, createdAt] = [personKey(caller), new Date()];
    const _id = stableId('trial', owner, key);
    if ((await trials.countDocuments({ owner, _id: { $ne: _id } })) >= MAX_TRIALS)
      throw new MeshflowError('conflict', `You have ${MAX_TRIALS} trials, which is the most. Delete one first.`);
    const trial: TrialRecord = {
      ...{ _id, caller, owner, mailbox: mailbox.path, mailboxKey: mailbox.key, limit, days, round: 0 },
      ...{ held: { messages: 0, bytes: 0 }, older: 0, duplicates: 0, skippedCount: 0, skipped: [] },
      ...{ createdAt, expiresAt: new Date(createdAt.getTime() + KEPT_SECONDS * 1000) },
    };
    if (days) trial.onServer = await countDays(this.parts, trial, mailbox);
    await unlessDuplicate(trials.insertOne(trial));
    return this.get(caller, _id);
  }

  /** An mbox, or one message. Only one message is in memory at a time. */
  async addFile(
    caller: Caller,
    id: string,
    { name, before = 0, chunks }: SavedFile,
    signal?: AbortSignal,
  ): Promise<void> {
    const trial = await this.find(caller, id);
    if ((await this.statusOf(trial)) === 'running')
      throw new MeshflowError('conflict', 'The trial is running. Add the file once it has ended, and run it again.');
    const mailbox = await this.parts.mail.mailbox(trial.mailboxKey);
    const pace = this.giveWay.pacer(signal);
    const messages = messagesIn(chunks, MAX_MESSAGE_BYTES);
    let number = before;
    for await (const { buffer, byteOffset, length } of messages) {
      const origin = { name: ++number > 1 ? `${name}, message ${number}` : name };
      await hold(this.parts, trial, mailbox, Buffer.from(buffer, byteOffset, length), origin);
      await pace();
    }
  }

  /** The first time, or again under today's rules. One that is running goes on as it is. */
  async start(caller: Caller, id: string, budget?: number): Promise<void> {
    const { trials, mail, jobs, store, defaultBudget } = this.parts;
    const trial = await this.find(caller, id);
    if ((await this.statusOf(trial)) === 'running') return;
    await mail.checkAuthority(await mail.mailbox(trial.mailboxKey));
    const [round, budgetUsd] = [trial.round + 1, budget ?? trial.budgetUsd ?? defaultBudget.costUsd];
    const plan: RoundJob['plan'] = { trial: id, round, asOf: store.now(), budgetUsd };
    await jobs.start({ _id: jobIdOf(id, round), kind: 'trial', caller, runIds: [], truncated: false, plan });
    await trials.updateOne({ _id: id, round: trial.round }, { $set: { round, budgetUsd } });
  }

  /** What has been tried stays in the report. */
  async stop(caller: Caller, id: string): Promise<void> {
    const { trials, mails, runs, steering } = this.parts;
    const trial = await this.find(caller, id, { needsRole: false });
    if ((await this.statusOf(trial)) !== 'running') return;
    await trials.updateOne({ _id: id }, { $set: { stoppedRound: trial.round } });
    const doubles = (await mails.distinct('double', { trial: id })).flatMap((double) => double ?? []);
    for await (const run of runs.find({ _id: { $in: doubles } })) await steering.stop(run, 'Its trial was stopped.');
  }

  async delete(caller: Caller, id: string): Promise<void> {
    await this.stop(caller, id);
    await remove(this.parts, { trial: id });
    await this.parts.pieces.deleteMany({ trial: id });
    await this.parts.trials.deleteOne({ _id: id });
  }

  async list(caller: Caller): Promise<Page<TrialHead>> {
    const own = isUnrestricted(caller) ? {} : { owner: personKey(caller) };
    const found = await this.parts.trials.find(own, { sort: { createdAt: -1 }, limit: MAX_LISTED }).toArray();
    return { items: await Promise.all(found.map((trial) => this.headOf(trial))) };
  }

  async get(caller: Caller, id: string, { seconds, signal }: Waiting = {}): Promise<Trial> {
    const { parts } = this;
    if (seconds) await parts.jobs.wait(jobIdOf(id, (await this.find(caller, id)).round), seconds, signal);
    // The status first: a trial that has ended has all its figures.
    const head = await this.headOf(await this.find(caller, id));
    const trial = await this.find(caller, id);
    const isPlanned = trial.plannedRound === trial.round;
    const counted = isPlanned ? await countsOf(parts, id) : nothingTried(await this.likelyCount(trial));
    const messages = await parts.mails.countDocuments({ trial: id });
    const isRunning = head.status === 'running';
    const phase = !isPlanned ? 'gathering' : counted.tried < counted.planned ? 'trying' : 'grouping';
    const fault =
      head.status === 'failed' ? 'It broke off, and the log of the worker says why. Run it again.' : undefined;
    return {
      ...{ ...head, ...counted, phase: isRunning ? phase : undefined, problem: trial.problem ?? fault },
      ...{ messages, own: isPlanned ? (trial.own ?? 0) : 0 },
      older: trial.older + (trial.pastLimit ?? 0),
      ...{ duplicates: trial.duplicates, skipped: { count: trial.skippedCount, items: trial.skipped } },
      ...{ before: trial.before, budgetUsd: trial.budgetUsd ?? parts.defaultBudget.costUsd },
      estimatedCostUsd: isRunning ? undefined : await estimate(parts, trial, counted.planned),
      findings: isPlanned && !isRunning ? await findingsOf(parts, trial, parts.viewerFor(caller)) : undefined,
    };
  }

  async mails(caller: Caller, id: string, filter: MailFilter): Promise<Page<TriedMail>> {
    await this.find(caller, id);
    return triedMail(this.parts, id, this.parts.viewerFor(caller), filter);
  }

  /** What `edits` leaves out is as the report proposes it. */
  async makePurpose(caller: Caller, id: string, number: number, edits: Partial<NewPurpose>): Promise<MadePurpose> {
    const { trials, mail, store } = this.parts;
    const trial = await this.find(caller, id);
    const groups = (await this.statusOf(trial)) === 'running' ? [] : await groupsIn(this.parts, trial);
    const group = groups.find((one) => one.number === number);
    if (!group)
      throw new MeshflowError('not_found', 'The trial has no such group. Its report lists them once it has ended.');
    const space = partitionOf((await mail.mailbox(trial.mailboxKey)).path);
    const made = await makePurpose(store, caller, space, { ...group.draft, ...edits });
    await trials.updateOne({ _id: id, round: trial.round }, { $set: { [`made.${number}`]: made } });
    return made;
  }

  /** Their mail and the answers to it, in every trial. */
  async eraseSender(address: string): Promise<void> {
    await remove(this.parts, { people: address });
    await this.parts.pieces.deleteMany({ people: address });
  }

  private async find(caller: Caller, id: string, { needsRole = true } = {}): Promise<TrialRecord> {
    const trial = await this.parts.trials.findOne({ _id: { $eq: id }, expiresAt: { $gt: new Date() } });
    if (trial && isUnrestricted(caller)) return trial;
    if (trial?.owner !== personKey(caller))
      throw new MeshflowError('not_found', `There is no trial ${id} of yours. Each is kept for 30 days.`);
    if (needsRole) await this.requireEditor(caller, await this.parts.mail.mailbox(trial.mailboxKey));
    return trial;
  }

  private async requireEditor(caller: Caller, { path }: Mailbox): Promise<void> {
    const mesh = this.parts.store.as(caller);
    if (!(await mesh.can('Update', path)) || !(await mesh.can('Read', emailNamespace(partitionOf(path)))))
      throw new MeshflowError('forbidden', `A trial needs the Editor role on ${path}, and the right to read its mail.`);
  }

  private async likelyCount({ _id, limit, isFetched, onServer }: TrialRecord): Promise<number> {
    const held = await this.parts.mails.countDocuments({ trial: _id, side: { $ne: 'own' } });
    return Math.min(limit, isFetched ? held : Math.max(held, onServer ?? 0));
  }

  private async statusOf({ _id, round, stoppedRound }: TrialRecord): Promise<TrialHead['status']> {
    if (round === 0) return 'ready';
    const status = (await this.parts.jobs.get('trial', jobIdOf(_id, round)).catch(unlessRefused))?.status ?? 'failed';
    return status === 'done' && stoppedRound === round ? 'stopped' : status;
  }

  private async headOf(trial: TrialRecord): Promise<TrialHead> {
    const { _id: id, mailbox, days, limit, createdAt, expiresAt } = trial;
    const status = await this.statusOf(trial);
    return { id, mailbox, days, limit, status, createdAt: createdAt.toISOString(), expiresAt: expiresAt.toISOString() };
  }
}
