import { isObject } from '../../common/json.js';
import type { Context } from '../context.js';
import type { NodeInput } from '../node.js';
import { joinPath, pathKey } from '../paths.js';
import { fold, isScalar, uniqueForm } from '../query/values.js';
import { BATCH_SIZE, numbersAbove, type AssignedNumber } from '../storage/storage.js';
import type { Type } from '../types/type-set.js';
import { slugOf } from '../types/parse-node.js';
import { holdersOf } from './uniqueness.js';

const DIGITS = 4;

/** The values that a type gives its instances this year. */
export class Series {
  private readonly pattern: string;
  private readonly counter: string;

  private constructor(
    private readonly context: Context,
    private readonly type: Type,
    readonly field: string,
    pattern: string,
  ) {
    this.pattern = pattern.replaceAll('{year}', String(context.year));
    this.counter = `${type.key} ${fold(this.pattern)}`;
  }

  static of(context: Context, type: Type): Series | undefined {
    const { numbering } = type.rules;
    return numbering && new Series(context, type, numbering.field, numbering.pattern);
  }

  valueOf(number: number): string {
    return this.pattern.replaceAll('{number}', String(number).padStart(DIGITS, '0'));
  }

  /** The value that a node came with, if any. */
  givenIn({ content }: NodeInput): string | undefined {
    const value = isObject(content) ? content[this.field] : undefined;
    return isScalar(value) && String(value).trim() !== '' ? String(value) : undefined;
  }

  /** Takes numbers whose values no stored instance has and that are not `reserved`, which holds folded values. */
  async take(count: number, reserved: Set<string>, spare?: AssignedNumber): Promise<AssignedNumber[]> {
    const taken = spare?.counter === this.counter ? await this.freeAmong([spare.value], reserved) : [];
    for (let above = 0; taken.length < count;) {
      const offered = await this.context.storage.takeNumbers(this.counter, count - taken.length, above);
      taken.push(...(await this.freeAmong(offered, reserved)));
      if (taken.length < count) above = await this.lastBeforeFree(offered.at(-1) ?? above, reserved);
    }
    return taken.map((value) => ({ counter: this.counter, value }));
  }

  /** An import may have taken thousands in a row. Looking ahead passes them without using up the free ones behind. */
  private async lastBeforeFree(last: number, reserved: Set<string>): Promise<number> {
    const [free] = await this.freeAmong(numbersAbove(last, BATCH_SIZE), reserved);
    return free === undefined ? this.lastBeforeFree(last + BATCH_SIZE, reserved) : free - 1;
  }

  private async freeAmong(numbers: number[], reserved: Set<string>): Promise<number[]> {
    const folded = (number: number): string => uniqueForm(this.valueOf(number));
    const holders = await holdersOf(this.context, { type: this.type, field: this.field }, numbers.map(folded));
    return numbers.filter((number) => !holders.has(folded(number)) && !reserved.has(folded(number)));
  }
}

export interface Unnamed {
  namespace?: string;
  value: string;
  /** Nobody looks whether a node has the path. */
  assumesUnused?: boolean;
}

/** A free path for each node, from the slug of its value: `AB-26-7`, then `AB-26-7-2`. `reserved` holds path keys. */
export async function freePaths({ storage }: Context, nodes: Unnamed[], reserved: Set<string>): Promise<string[]> {
  const paths: string[] = [];
  let open = [...nodes.entries()];
  for (let round = 1; open.length > 0; round += 1) {
    const pathOf = ({ namespace, value }: Unnamed): string =>
      joinPath(namespace, slugOf(value) + (round > 1 ? `-${round}` : ''));
    const doubted = open.filter(([, { assumesUnused }]) => !assumesUnused);
    const stored = await storage.get(doubted.map(([, node]) => pathKey(pathOf(node))));
    for (const [index, node] of open) {
      const key = pathKey(pathOf(node));
      if (!stored.has(key) && !reserved.has(key)) paths[index] = pathOf(node);
      reserved.add(key);
    }
    open = open.filter(([index]) => paths[index] === undefined);
  }
  return paths;
}
