// Groups texts by likeness, with no labels: groups are joined in pairs, the most alike first.
import { inSlices } from '../../common/paced.js';
import type { ThreadMail } from '../../providers/model.js';
import { featuresOf, type Features } from './purpose/features.js';
import { flatten, isCommonWord } from './text/language.js';
import { lettersOf, substanceOf } from './text/letters.js';

export interface Group {
  /** Places in the list of texts, the most typical first. */
  members: number[];
  /** What tells the group from the other texts, best first. Each stands in two members or more, if it has two. */
  words: string[];
}

/** The mean likeness of two groups' texts that joins them, round by round. The last holds until nothing joins. */
const BARS = [0.6, 0.5, 0.4, 0.35, 0.3, 0.26, 0.23, 0.2, 0.18];
const MAX_ROUNDS = 40;
/** A group is known by its heaviest features, and meets a limited number of others through each. That keeps time linear. */
const MAX_FEATURES = 60;
const MAX_MET = 60;
const MAX_PARTNERS = 4;
const SHORT_TEXT_FEATURES = 50;
const MAX_ALLOWANCE = 1.4;
const TELLING_WORDS = 5;
const MAX_TEXT = 4_000;

type Vector = Map<string, number>;

interface Cluster {
  members: number[];
  /** Of its members' vectors, so the product of two means is the mean likeness between their texts. */
  mean: Vector;
}

/** What a mail is grouped by: its subject and its writer's words, without greeting, signature and what it quotes. */
export function gistOf(mail: ThreadMail): string {
  return substanceOf(lettersOf([mail])[0]).slice(0, MAX_TEXT);
}

/** Every text is in exactly one group, which may be its own. Largest first. `rest` is awaited between the rounds. */
export async function groupsOf(texts: string[], rest?: () => Promise<void>): Promise<Group[]> {
  const vectors = await vectorsOf(texts);
  let clusters = vectors.map((mean, index): Cluster => ({ members: [index], mean }));
  for (let round = 0; round < MAX_ROUNDS; round++) {
    await rest?.();
    const before = clusters.length;
    clusters = await joinPairs(clusters, BARS[Math.min(round, BARS.length - 1)] ?? 1);
    if (round >= BARS.length && clusters.length === before) break;
  }

  const words: string[][] = [];
  await inSlices(texts, (text) => words.push(plainWordsOf(text)));
  const everywhere = await countsOf(words);
  const groups: Group[] = [];
  for (const { members, mean } of clusters) {
    const fit = new Map<number, number>();
    await inSlices(members, (member) => fit.set(member, product(vectors[member] ?? mean, mean)));
    const counts = await countsOf(members.map((member) => words[member] ?? []));
    const scored = [...counts]
      .filter(([, count]) => count >= Math.min(2, members.length))
      .map(([word, count]) => [word, count * Math.log(1 + texts.length / (everywhere.get(word) ?? 1))] as const);
    groups.push({
      members: members.sort((a, b) => (fit.get(b) ?? 0) - (fit.get(a) ?? 0) || a - b),
      words: [...heaviest(scored, TELLING_WORDS).keys()],
    });
  }
  return groups.sort((a, b) => b.members.length - a.members.length);
}

async function vectorsOf(texts: string[]): Promise<Vector[]> {
  const features: Features[] = [];
  await inSlices(texts, (text) => features.push(featuresOf(text)));
  const counts = await countsOf(features.map((own) => own.keys()));
  const vectors: Vector[] = [];
  await inSlices(features, (own) => {
    // What only one text has can join none, and a mail is full of it: names, places, numbers.
    const weighted = [...own].flatMap(([feature, weight]) => {
      const count = counts.get(feature) ?? 1;
      const rarity = Math.log(1 + texts.length / count);
      return [[feature, weight * rarity * (count > 1 ? 1 : 0.5)] as const];
    });
    // Two long texts on one matter share less of themselves than two short ones do.
    const allowance = Math.min(Math.max((own.size / SHORT_TEXT_FEATURES) ** 0.25, 1), MAX_ALLOWANCE);
    const length = Math.hypot(...weighted.map(([, weight]) => weight)) / allowance;
    const shared = weighted.filter(([feature]) => counts.get(feature) !== 1);
    vectors.push(
      heaviest(
        shared.map(([feature, weight]) => [feature, weight / length]),
        MAX_FEATURES * 3,
      ),
    );
  });
  return vectors;
}

async function joinPairs(clusters: Cluster[], bar: number): Promise<Cluster[]> {
  const holders = new Map<string, { index: number; weight: number }[]>();
  const pairs: { one: Cluster; other: Cluster; likeness: number }[] = [];
  await inSlices(clusters.entries(), ([index, one]) => {
    const met = new Map<number, number>();
    for (const [feature, weight] of [...one.mean].slice(0, MAX_FEATURES)) {
      const earlier = holders.get(feature) ?? [];
      for (const other of earlier) met.set(other.index, (met.get(other.index) ?? 0) + weight * other.weight);
      if (earlier.push({ index, weight }) > MAX_MET) earlier.shift();
      holders.set(feature, earlier);
    }
    // Among equals the nearest comes first, or many copies of one text would all ask for the same partner.
    const likely = [...met].filter(([, share]) => share >= bar / 4).sort((a, b) => b[1] - a[1] || b[0] - a[0]);
    for (const other of likely.slice(0, MAX_PARTNERS).flatMap(([place]) => clusters[place] ?? [])) {
      const likeness = product(one.mean, other.mean);
      if (likeness >= bar) pairs.push({ one, other, likeness });
    }
  });

  const free = new Set(clusters);
  const joined: Cluster[] = [];
  await inSlices(
    pairs.sort((a, b) => b.likeness - a.likeness),
    ({ one, other }) => {
      if (!free.has(one) || !free.has(other)) return;
      free.delete(one);
      free.delete(other);
      joined.push(join(other, one));
    },
  );
  return [...joined, ...free];
}

function join(one: Cluster, other: Cluster): Cluster {
  const members = [...one.members, ...other.members];
  const mean: Vector = new Map();
  for (const part of [one, other]) {
    const share = part.members.length / members.length;
    for (const [feature, weight] of part.mean) mean.set(feature, (mean.get(feature) ?? 0) + weight * share);
  }
  return { members, mean: heaviest([...mean], MAX_FEATURES * 3) };
}

function product(one: Vector, other: Vector): number {
  let sum = 0;
  for (const [feature, weight] of one) sum += weight * (other.get(feature) ?? 0);
  return sum;
}

function heaviest(entries: (readonly [string, number])[], limit: number): Vector {
  return new Map(entries.sort((a, b) => b[1] - a[1]).slice(0, limit));
}

async function countsOf(lists: Iterable<string>[]): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  await inSlices(lists, (list) => {
    for (const item of list) counts.set(item, (counts.get(item) ?? 0) + 1);
  });
  return counts;
}

/** Each once, and none that is part of a code or an address. */
function plainWordsOf(text: string): string[] {
  const words = text
    .slice(0, MAX_TEXT)
    .toLowerCase()
    .replace(/\S+/g, (word) => (/[\d@]/.test(word) ? '' : word));
  return [...new Set(words.match(/(?<![\p{L}\p{M}])[\p{L}\p{M}]{3,30}(?![\p{L}\p{M}]|['’]t)/gu))].filter(
    (word) => !isCommonWord(flatten(word)),
  );
}
