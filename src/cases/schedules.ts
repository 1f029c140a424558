// Triggers that run on time.
import type { ClientSession, Collection } from 'mongodb';
import { stableId } from '../common/hash.js';
import { isObject } from '../common/json.js';
import { calendarSchema } from '../common/working-time.js';
import { SYSTEM } from '../mesh/caller.js';
import type { MeshNode } from '../mesh/node.js';
import { partitionOf, pathKey } from '../mesh/paths.js';
import { unlessDuplicate } from '../common/mongodb/duplicate-key.js';
import { startEvent } from './events.js';
import type { CaseParts } from './parts.js';
import { OVERDUE_MS } from './timing.js';
import { eventOfTrigger } from './trigger-event.js';
import { isInForce, kindOf, nextTimeOf, type Trigger } from './trigger-type.js';

interface Schedule {
  _id: string;
  /** What `nextAt` was worked out from. */
  basis: string;
  nextAt: Date;
  hasTimer: boolean;
}

/** Each has one timer, for its next time, so whatever fell due during an outage runs once afterwards. */
export class Schedules {
  private readonly schedules: Collection<Schedule>;
  private known?: MeshNode[];

  constructor(private readonly parts: CaseParts) {
    this.schedules = parts.db.collection('trigger_schedules');
  }

  async nextOf(path: string): Promise<Date | undefined> {
    return (await this.schedules.findOne({ _id: idOfTimer(path) }))?.nextAt;
  }

  /** Brings the schedules in line with the triggers, and makes up for timers that were lost. */
  async sweep(): Promise<void> {
    const all = await this.parts.store.instancesOf('Trigger');
    if (all.length === 0 && this.known === all) return;
    const triggers = new Map(timedAmong(all).map((trigger) => [idOfTimer(trigger.path), trigger]));
    const stored = new Map((await this.schedules.find().toArray()).map((schedule) => [schedule._id, schedule]));
    // Another process may know of a newer trigger.
    if (all !== (await this.parts.store.instancesOf('Trigger'))) return;
    const gone = [...stored.keys()].filter((_id) => !triggers.has(_id));
    if (gone.length > 0) await this.schedules.deleteMany({ _id: { $in: gone } });
    await Promise.all([...triggers].map(([_id, trigger]) => this.keep(_id, trigger, stored.get(_id))));
    this.known = all;
  }

  /** Gives the next time if that is yet to come. */
  async ring(_id: string): Promise<Date | undefined> {
    const { store, runs } = this.parts;
    const schedule = await this.schedules.findOne({ _id: { $eq: _id } });
    const trigger = timedAmong(await store.instancesOf('Trigger')).find(({ path }) => idOfTimer(path) === _id);
    if (!schedule || !trigger || schedule.nextAt > new Date()) return schedule?.nextAt;
    const { basis, nextAt } = await this.planOf(trigger);
    if (basis !== schedule.basis) return undefined;

    const advance = async (session?: ClientSession): Promise<boolean> =>
      (
        await this.schedules.updateOne(
          { _id, nextAt: schedule.nextAt },
          { $set: { nextAt, hasTimer: false } },
          { session },
        )
      ).matchedCount === 1;
    const event = eventOfTrigger(trigger, { key: schedule.nextAt.toISOString(), facts: { now: new Date() } });
    // A run that has not even begun covers this time too.
    const isBehind = await runs.findOne({
      'cause.trigger': trigger.path,
      status: 'running',
      beganAt: { $exists: false },
    });
    if (await (isBehind ? advance() : startEvent(this.parts, event, advance))) await this.setTimer(_id, nextAt);
    return undefined;
  }

  private async keep(_id: string, trigger: Trigger, stored?: Schedule): Promise<void> {
    const { basis, nextAt } = await this.planOf(trigger);
    if (stored?.basis !== basis) {
      await unlessDuplicate(
        this.schedules.updateOne(
          { _id, basis: { $ne: basis } },
          { $set: { basis, nextAt, hasTimer: false } },
          { upsert: true },
        ),
      );
      return this.setTimer(_id, nextAt);
    }
    if (stored.nextAt.getTime() < Date.now() - OVERDUE_MS) await this.ring(_id);
    else if (!stored.hasTimer) await this.setTimer(_id, stored.nextAt);
  }

  private async planOf({ path, content: { on } }: Trigger): Promise<Pick<Schedule, 'basis' | 'nextAt'>> {
    const space = (await this.parts.store.as(SYSTEM).get(partitionOf(path)))?.content;
    const zone = calendarSchema.safeParse(isObject(space) ? space.calendar : undefined).data?.timeZone ?? 'UTC';
    return { basis: JSON.stringify([on, zone]), nextAt: nextTimeOf(on, new Date(), zone)! };
  }

  private async setTimer(_id: string, nextAt: Date): Promise<void> {
    if (await this.parts.workflows.setTimer(`schedule/${_id}`, nextAt))
      await this.schedules.updateOne({ _id, nextAt }, { $set: { hasTimer: true } });
  }
}

const idOfTimer = (path: string): string => stableId(pathKey(path));

function timedAmong(nodes: MeshNode[]): Trigger[] {
  return nodes.filter(isInForce).filter(({ content: { on } }) => kindOf(on).kind.nextTime !== undefined);
}
