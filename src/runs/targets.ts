import { isRefusal } from '../common/errors.js';
import { isObject } from '../common/json.js';
import { calendarOf, deadlineOf, durationOf } from '../common/working-time.js';
import { SYSTEM } from '../mesh/caller.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { partitionOf, samePath } from '../mesh/paths.js';
import { isOnDesk, type RunRecord } from './run-record.js';

/** By when a person should have dealt with a run. It keeps what it has looked up, so make one for each piece of work. */
export class Targets {
  private mailboxes?: Promise<MeshNode[]>;
  private readonly spaces = new Map<string, Promise<MeshNode | undefined>>();

  constructor(private readonly store: MeshStore) {}

  async dueAt(run: RunRecord): Promise<Date | undefined> {
    const { mailbox: path, space, createdAt } = run;
    if (!path || !isOnDesk(run)) return undefined;
    const all = await (this.mailboxes ??= this.store.instancesOf('Mailbox'));
    // It may have been moved since.
    const mailbox =
      all.find((node) => samePath(node.path, path)) ?? all.find((node) => samePath(partitionOf(node.path), space));
    const target = isObject(mailbox?.content) ? mailbox.content.target : undefined;
    if (typeof target !== 'string') return undefined;
    if (!this.spaces.has(space)) this.spaces.set(space, this.store.as(SYSTEM).get(space));
    const content = (await this.spaces.get(space))?.content;
    try {
      return deadlineOf(createdAt, durationOf(target), calendarOf(isObject(content) ? content.calendar : undefined));
    } catch (error) {
      // An import can store a target or a calendar that is none.
      if (isRefusal(error)) return undefined;
      throw error;
    }
  }
}
