import { isRefusal } from '../common/errors.js';
import type { Place } from '../mail/inbound/placement.js';
import { senderKeyOf } from '../mail/records.js';
import type { Environment } from '../mail/servers/secrets.js';
import { type Caller, SYSTEM } from '../mesh/caller.js';
import type { MeshNode } from '../mesh/node.js';
import { isOfType } from '../mesh/type-name.js';
import { cleanPath, partitionOf } from '../mesh/paths.js';
import { LIVE, NEWEST_FIRST, type RunRecord } from '../runs/run-record.js';
import { placeMail } from './belonging.js';
import { Changes, followMoves } from './changes.js';
import { lookAtWaits, reachDeadline, sweepWaits } from './clocks.js';
import { mandateFor } from './events.js';
import type { CaseParts } from './parts.js';
import type { Standing } from './reports.js';
import { Schedules } from './schedules.js';
import { faultOfTrigger, kindOf, type Trigger } from './trigger-type.js';
import { endWaits } from './waits.js';
import { type Delivery, receiveHook } from './webhooks.js';

/** Work that takes days and several parties: waits and triggers. */
export class Cases {
  private readonly schedules: Schedules;

  private constructor(
    readonly parts: CaseParts,
    private readonly changes: Changes,
    private readonly env: Environment,
  ) {
    this.schedules = new Schedules(parts);
  }

  static async open(parts: CaseParts, env: Environment): Promise<Cases> {
    const { store } = parts;
    const changes = await Changes.open(parts);
    const cases = new Cases(parts, changes, env);
    store.watchCommits((commit) => changes.watch(commit));
    store.watchCommits((commit) => Promise.resolve(followMoves(parts, commit)));
    store.afterWrite(async (written) => {
      if (written.some(({ after, before = after }) => before && isOfType(before, 'Trigger')))
        await cases.soon(cases.schedules.sweep());
    });
    return cases;
  }

  readonly place: Place = (received, bounced) => placeMail(this.parts, received, bounced);

  receiveHook(delivery: Delivery): Promise<string> {
    return receiveHook(this.parts, this.env, delivery);
  }

  /** What a timer calls. It does only what is due, whoever asks, and otherwise gives the time when that will be. */
  ring(timer: string): Promise<Date | undefined> {
    const [kind, id = ''] = timer.split('/');
    return kind === 'wait' ? reachDeadline(this.parts, id) : this.schedules.ring(id);
  }

  /** For a run that has ended or been settled. The sweeps would come to the same, only later. */
  async goOnAfter(run: RunRecord, isSettling = false): Promise<void> {
    if (run.rehearsal) return;
    if (run.hasWaits) await this.soon(lookAtWaits(this.parts, { runId: run._id, state: 'set' }));
    if (isSettling || this.changes.hasNoted) await this.soon(this.changes.lookAt(run.wrote.map(({ path }) => path)));
  }

  async countWaits(): Promise<Record<'set' | 'running' | 'overdue', number>> {
    const { waits } = this.parts;
    const now = new Date();
    const [set, running, overdue] = await Promise.all([
      waits.countDocuments({ state: 'set' }),
      waits.countDocuments({ state: 'running', dueAt: { $gt: now } }),
      waits.countDocuments({ state: 'running', dueAt: { $lte: now } }),
    ]);
    return { set, running, overdue };
  }

  readonly chores = {
    waits: () => sweepWaits(this.parts),
    changes: () => this.changes.sweep(),
    schedules: () => this.schedules.sweep(),
  };

  async standingOf(caller: Caller, trigger: MeshNode): Promise<Standing> {
    const { runs } = this.parts;
    const own = { 'cause.trigger': trigger.path, ...LIVE };
    const [next, last] = await Promise.all([
      this.schedules.nextOf(trigger.path),
      runs.findOne(own, { sort: NEWEST_FIRST }),
    ]);
    const viewer = this.parts.viewerFor(caller);
    const run = last && (await viewer.sees(last)) ? await viewer.run(last) : undefined;
    return {
      nextRunAt: next?.toISOString(),
      last: run && { at: run.createdAt, result: `${run.status}. ${run.summary ?? ''}`.trim(), runId: run.id },
      fault: faultOfTrigger(trigger) ?? (await this.hindranceOf(trigger as Trigger)),
    };
  }

  /** The waits that their mail set end, since what follows would be run for them. */
  async eraseSender(address: string): Promise<void> {
    const { waits, links, guests, notes } = this.parts;
    const own = { senderKey: senderKeyOf(address) };
    await endWaits(this.parts, { 'mandator.sender': address }, 'The mail that it followed from was erased.');
    await waits.updateMany(
      { 'mandator.sender': address },
      { $unset: { 'mandator.sender': true, until: true, replacedBy: true } },
    );
    await Promise.all([links.deleteMany(own), guests.deleteMany(own), notes.deleteMany(own)]);
  }

  private async hindranceOf({ path, content: { on, instructions } }: Trigger): Promise<string | undefined> {
    try {
      const { kind, given } = kindOf(on);
      await kind.checkReady?.(given, { mesh: this.parts.store.as(SYSTEM), env: this.env });
      await mandateFor(this.parts, { trigger: path }, partitionOf(path));
      const isDangling = instructions && !(await this.parts.store.as(SYSTEM).get(cleanPath(instructions)));
      return isDangling ? `There is no page at ${instructions}. Correct the path, or add the page.` : undefined;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return error.message;
    }
  }

  private async soon(work: Promise<unknown>): Promise<void> {
    await work.catch((error: unknown) => this.parts.logger.warn({ err: error }, 'The next sweep takes this up'));
  }
}
