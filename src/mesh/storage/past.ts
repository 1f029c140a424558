import type { View } from '../mesh.js';
import type { Moment } from '../node.js';
import type { Overlay } from './history.js';
import type { LiveStorage } from './live-storage.js';
import type { Stored } from './storage.js';

/** What lies under a view: records as they stood at `asOf`, and rules as they stood at `rulesAsOf`. */
export class Past {
  readonly asOf: Moment;
  readonly rulesAsOf: Moment;
  private rules?: Promise<Overlay>;

  constructor(
    private readonly live: LiveStorage,
    view: View,
  ) {
    this.asOf = view.asOf;
    this.rulesAsOf = view.rulesAsOf ?? view.asOf;
  }

  async get(keys: string[]): Promise<Map<string, Stored>> {
    const { records, rules } = await this.states(keys);
    return new Map([...records, ...rules].flatMap(([key, stored]) => (stored ? [[key, stored]] : [])));
  }

  /** All that a read of the live nodes up to `asOf` misses or gets wrong. */
  async displaced(): Promise<Overlay> {
    const [displaced, rules] = await Promise.all([this.live.history.displacedSince(this.asOf), this.changedRules()]);
    return new Map([...displaced, ...rules]);
  }

  /** The rules that differ between the two moments. Both have passed, so they are read once. */
  changedRules(): Promise<Overlay> {
    const read = async (): Promise<Overlay> => {
      const keys = await this.live.history.rulesWrittenBetween(this.asOf, this.rulesAsOf);
      return (await this.states(keys)).rules;
    };
    return (this.rules ??= this.asOf === this.rulesAsOf ? Promise.resolve<Overlay>(new Map()) : read());
  }

  /** Asks about each key with the moment at which its history and its files end. */
  async ask<Answer>(keys: string[], question: (keys: string[], until: Moment) => Promise<Answer>): Promise<Answer[]> {
    if (this.asOf === this.rulesAsOf) return [await question(keys, this.asOf)];
    const { rules } = await this.states(keys);
    const others = keys.filter((key) => !rules.has(key));
    return Promise.all([
      ...(others.length > 0 ? [question(others, this.asOf)] : []),
      ...(rules.size > 0 ? [question([...rules.keys()], this.rulesAsOf)] : []),
    ]);
  }

  /** A key is among the `rules` if a rule had it at either moment. It is empty there if that rule has gone. */
  private async states(keys: string[]): Promise<{ records: Overlay; rules: Overlay }> {
    const today = await this.live.get(keys);
    const at = async (moment: Moment): Promise<Overlay> => {
      const changed = keys.filter((key) => (today.get(key)?.moment ?? Infinity) > moment);
      const stood = await this.live.history.at(changed, moment);
      return new Map([...today, ...changed.map((key) => [key, stood.get(key)] as const)]);
    };
    const records = await at(this.asOf);
    const rules: Overlay = new Map();
    if (this.asOf === this.rulesAsOf) return { records, rules };
    for (const [key, stored] of await at(this.rulesAsOf)) {
      if (this.isRule(stored)) rules.set(key, stored);
      else if (this.isRule(records.get(key))) rules.set(key, undefined);
    }
    for (const key of rules.keys()) records.delete(key);
    return { records, rules };
  }

  private isRule(stored: Stored | undefined): boolean {
    return stored !== undefined && this.live.database.builtIns.find(stored.node.nodeType)?.isRule === true;
  }
}
