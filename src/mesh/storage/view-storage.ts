import type { Page } from '../../common/page.js';
import type { Change, View } from '../mesh.js';
import type { MeshNode, NodeVersion } from '../node.js';
import { isWithin, pathKey, samePath } from '../paths.js';
import { EVERYTHING, holds, ofType } from '../query/index.js';
import { compareText } from '../query/values.js';
import type { TypeSet } from '../types/type-set.js';
import type { Overlay } from './history.js';
import type { LiveStorage } from './live-storage.js';
import { Past } from './past.js';
import {
  changeOfWrite,
  keysLosingFiles,
  numbersAbove,
  storedAfter,
  type Attachment,
  type Commit,
  type CurrentTypes,
  type FileChoice,
  type Job,
  type Marked,
  type Receipt,
  type Scan,
  type Search,
  type Storage,
  type Stored,
  type Stretch,
  type Write,
} from './storage.js';
import { asOutdated, cacheOf, statesOf } from './transaction.js';

/**
 * The mesh as it stood, under a log of commits that are kept aside. An instance serves one call: it reads the log once,
 * and its commit must be the next in that log, which keeps versions, numbers and unique values right without any index.
 */
export class ViewStorage implements Storage {
  private commits?: Promise<Commit[]>;
  private readonly past: Past;

  constructor(
    private readonly live: LiveStorage,
    private readonly view: View,
  ) {
    this.past = new Past(live, view);
  }

  private log(): Promise<Commit[]> {
    return (this.commits ??= this.live.database.collections.viewCommits
      .find({ viewId: this.view.id })
      .sort({ sequence: 1 })
      .map(({ commit }) => JSON.parse(commit) as Commit)
      .toArray());
  }

  private async writes(): Promise<Write[]> {
    return (await this.log()).flatMap(({ writes }) => writes);
  }

  private async aside(): Promise<Overlay> {
    return new Map((await this.writes()).map((write) => [pathKey(write.version.path), storedAfter(write)]));
  }

  async changesResidents(): Promise<boolean> {
    // Those in memory are known only to be unchanged since `asOf`.
    if (this.past.rulesAsOf < this.past.asOf) return true;
    const { builtIns } = this.live.database;
    return (await this.writes()).flatMap(statesOf).some((node) => builtIns.find(node.nodeType)?.isResident);
  }

  private async overlay(): Promise<Overlay> {
    const [displaced, aside] = await Promise.all([this.past.displaced(), this.aside()]);
    return new Map([...displaced, ...aside]);
  }

  async get(keys: string[]): Promise<Map<string, Stored>> {
    if (keys.length === 0) return new Map();
    const [aside, found] = await Promise.all([this.aside(), this.past.get(keys)]);
    for (const key of keys.filter((key) => aside.has(key))) {
      const stored = aside.get(key);
      if (stored) found.set(key, stored);
      else found.delete(key);
    }
    return found;
  }

  async search(query: string, options: Search): Promise<Page<MeshNode>> {
    const overlay = await this.overlay();
    const page = await this.live.search(query, options, overlay, this.view.asOf);
    // A node that someone changed between the two reads would be in neither.
    return (await this.overlay()).size === overlay.size ? page : this.search(query, options);
  }

  async types({ types, changedAt }: CurrentTypes): Promise<TypeSet> {
    const { rulesAsOf } = this.past;
    const stood = changedAt > rulesAsOf ? await this.live.history.rulesBefore(rulesAsOf, { typesOnly: true }) : [];
    return types.with([...stood, ...(await this.aside())].map(([key, stored]) => [key, stored?.node]));
  }

  async departures(top: string): Promise<string[]> {
    const edited = (await this.log()).flatMap(({ attachments }) => attachments.map(({ key }) => key));
    return [...new Set([...(await this.overlay()).keys(), ...edited])].filter((key) => isWithin(key, top));
  }

  async scan(scan: Scan): Promise<Stretch> {
    const { items, after: end } = await this.live.scan(scan, this.view.asOf);
    const overlay = await this.overlay();
    const keyOf = ({ node }: Stored): string => pathKey(node.path);
    const belongs = (stored: Stored): boolean =>
      isWithin(stored.node.path, scan.top) &&
      keyOf(stored).startsWith(scan.prefix ?? '') &&
      compareText(keyOf(stored), scan.after ?? '') > 0 &&
      (end === undefined || compareText(keyOf(stored), end) <= 0) &&
      holds(scan.restriction ?? EVERYTHING, stored.node) &&
      (!scan.accessOnly || cacheOf(stored.node) === 'access');
    const added = [...overlay.values()].filter((stored) => stored !== undefined).filter(belongs);
    const merged = [...items.filter((stored) => !overlay.has(keyOf(stored))), ...added];
    return { items: merged.sort((a, b) => compareText(keyOf(a), keyOf(b))), after: end };
  }

  async holders(nodeTypes: string[], field: string, values: string[]): Promise<MeshNode[]> {
    const unchanged = await this.live.holders(nodeTypes, field, values, this.view.asOf);
    const overlay = await this.overlay();
    const added = [...overlay.values()].flatMap((stored) => stored?.node ?? []);
    return [
      ...unchanged.filter(({ path }) => !overlay.has(pathKey(path))),
      ...added.filter((node) => holds(ofType(nodeTypes), node)),
    ];
  }

  async versions(key: string): Promise<NodeVersion[]> {
    const aside = (await this.writes()).map(({ version }) => version).filter(({ path }) => pathKey(path) === key);
    const stood = await this.past.ask([key], async (_, until) =>
      (await this.live.versions(key)).filter(({ moment }) => moment <= until),
    );
    return [...aside.reverse(), ...stood.flat()];
  }

  async version(key: string, version: number): Promise<NodeVersion | undefined> {
    return (await this.versions(key)).find((candidate) => candidate.version === version);
  }

  async deletions(keys: string[]): Promise<Map<string, number>> {
    const found = await this.past.ask(keys, (some, until) => this.live.history.deletions(some, until));
    const deletions = new Map(found.flatMap((part) => [...part]));
    for (const { version } of await this.writes()) {
      if (version.operation === 'delete') deletions.set(pathKey(version.path), version.version);
    }
    return deletions;
  }

  uncheckedDeletions(key: string, version: number): Promise<Marked[]> {
    return this.live.uncheckedDeletions(key, version);
  }

  accessDeletedWith(key: string, version: number): Promise<MeshNode[]> {
    return this.live.history.accessDeletedWith(key, version);
  }

  async wasUsed(key: string): Promise<boolean> {
    const others = [...(await this.aside()).keys(), ...(await this.past.changedRules()).keys()];
    return others.some((other) => isWithin(other, key)) || this.live.history.wasUsed(key, this.view.asOf);
  }

  async files(keys: string[], { name, asOf = Infinity }: FileChoice = {}): Promise<Attachment[]> {
    const stood = await this.past.ask(keys, (some, until) =>
      this.live.files(some, { name, asOf: Math.min(asOf, until) }),
    );
    let files = stood.flat();
    for (const { writes, attachments, detached = [] } of (await this.log()).filter(({ moment }) => moment <= asOf)) {
      const emptied = keysLosingFiles(writes);
      const ended = [...detached, ...attachments.map(({ key, file }) => ({ key, name: file.name }))];
      const isEnded = ({ key, file }: Attachment): boolean =>
        emptied.includes(key) || ended.some((other) => other.key === key && other.name === file.name);
      files = [...files.filter((attachment) => !isEnded(attachment)), ...attachments];
    }
    return files.filter(({ key, file }) => keys.includes(key) && (name === undefined || samePath(file.name, name)));
  }

  async takeNumbers(counter: string, count: number, above: number): Promise<number[]> {
    const { repeats } = this.view;
    const used = (await this.writes()).flatMap(({ number }) => (number?.counter === counter ? [number.value] : []));
    const last = used.reduce((a, b) => Math.max(a, b), above);
    const given = repeats ? await this.live.history.numbersGivenTo(repeats) : [];
    const again = given.filter((number) => number.counter === counter && number.value > last).map(({ value }) => value);
    const fresh = numbersAbove(Math.max(last, await this.live.lastNumber(counter)), count);
    return [...again, ...fresh].slice(0, count);
  }

  async commit(commit: Commit): Promise<void> {
    const viewId = this.view.id;
    const sequence = (await this.log()).length;
    const blobIds = commit.attachments.map(({ file }) => file.blobId);
    const entry = { _id: `${viewId}#${sequence}`, viewId, sequence, commit: JSON.stringify(commit), blobIds };
    await this.live.database.collections.viewCommits.insertOne(entry).catch((error: unknown) => {
      throw asOutdated(error);
    });
  }

  async recall(operationId: string): Promise<(Receipt & { changes: Change[] }) | undefined> {
    const commits = (await this.log()).filter((commit) => commit.operationId === operationId);
    const receipt = commits.at(-1)?.receipt;
    const changes = commits.flatMap(({ writes }) => writes.map(changeOfWrite));
    return receipt && { ...receipt, changes };
  }

  async job(id: string): Promise<Job | undefined> {
    return (await this.log()).findLast(({ operationId }) => operationId === id)?.job?.after;
  }
}
