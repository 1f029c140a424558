// Which rules a purpose's runs follow. Branches load different pages, so each run that a person sees adds its own.
import { stableId } from '../../common/hash.js';
import { familyOf } from '../../hindsight/family.js';
import type { Moment } from '../../mesh/node.js';
import { pathKey, samePath } from '../../mesh/paths.js';
import type { RunRecord } from '../../runs/run-record.js';
import { passagesOf, requestOf, sortingOf } from '../../runs/entry-data.js';
import type { Entry } from '../../runs/entry-log.js';
import type { AutonomyParts, Followed } from './records.js';

/** The keys of all rules but purposes, which sorting reads all of, and mailboxes, of which only a part counts. */
export async function ruleKeys({ store }: AutonomyParts): Promise<Set<string>> {
  const [written, ...others] = await Promise.all([
    store.ruleWrites(),
    store.instancesOf('Purpose'),
    store.instancesOf('Mailbox'),
  ]);
  const keys = new Set(written.map(({ key }) => key));
  for (const { path } of others.flat()) keys.delete(pathKey(path));
  return keys;
}

interface Pass {
  run: RunRecord;
  entries: Entry[];
  rulesAsOf: Moment;
}

/** The fields to set on the purpose's standing. */
export async function followedIn(
  { runs }: AutonomyParts,
  { run, entries, rulesAsOf }: Pass,
  purpose: string,
  rules: Set<string>,
): Promise<Record<string, Followed | Moment>> {
  const requests = sortingOf(entries)?.requests ?? [];
  const isOthers = ({ key }: Entry): boolean => {
    const request = requests[requestOf(key)];
    return key !== 'begin' && request !== undefined && !request.isAnswer && !samePath(request.purpose ?? '', purpose);
  };
  const own = entries.filter((entry) => !isOthers(entry) && entry.shown?.kind !== 'purpose');
  const work = [...own, ...(await familyOf(runs, run)).slice(1)];
  const read = work.flatMap(({ read = [] }) => read.map(({ path }) => pathKey(path)));
  const documents = passagesOf(own).filter(({ isUsed, file }) => isUsed && file);
  const followed: Followed[] = [
    ...read.filter((key) => rules.has(key)).map((key) => ({ key })),
    ...documents.map(({ path }) => ({ key: pathKey(path) })),
    ...work.flatMap(({ searched = [] }) => searched.map((top) => ({ key: top || run.space, isTop: true }))),
  ];
  return Object.fromEntries(
    followed.flatMap((one): [string, Followed | Moment][] => {
      const id = stableId(one.key, one.isTop ? 'top' : '');
      return [
        [`followed.${id}`, one],
        [`followedAt.${id}`, rulesAsOf],
      ];
    }),
  );
}
