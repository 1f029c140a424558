import type { MeshNode } from '../../src/mesh/node.js';

/** How many nodes each of the measured queries matches, at every size. */
export const MATCHES = 100;

const SYLLABLES = [
  'ba',
  'con',
  'de',
  'fi',
  'ger',
  'ho',
  'ka',
  'lin',
  'mo',
  'ne',
  'ok',
  'par',
  'quo',
  'ri',
  'sta',
  'tu',
];
const STATUSES = ['Closed', 'Settled', 'Declined', 'Reopened'];
const STAMP = '2030-01-01T00:00:00.000Z';

/** The same numbers from 0 to 1 for the same seed. */
function randomFrom(seed: number): () => number {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x297a2d39;
    return (state >>> 0) / 2 ** 32;
  };
}

/** From 60,000 words, a few of them very common and most of them rare, as in real text. */
export function wordsFor(seed: number, count: number): string {
  const random = randomFrom(seed);
  const word = () =>
    [...(16 + Math.floor(60_000 ** random())).toString(16)].map((digit) => SYLLABLES[parseInt(digit, 16)]);
  return Array.from({ length: count }, () => word().join('')).join(' ');
}

/**
 * Node `index` of a mesh of `size`. The matches are spread evenly, and nothing about them is rare by itself: half of
 * all nodes are claims, the other half are open, and "quokka" is made of the trigrams of common words but for one.
 */
export function sampleNode(index: number, size: number): MeshNode {
  const turn = index % Math.floor(size / MATCHES);
  const isMatch = (offset: number) => turn === offset && index < Math.floor(size / MATCHES) * MATCHES;
  const isClaim = index % 2 === 0 || isMatch(1);
  const namespace = isMatch(2)
    ? 'Bench/Few'
    : isMatch(3)
      ? `Bench/Deep/G${index % 7}`
      : `Bench/${isClaim ? 'Claims' : 'Tasks'}`;
  const id = `N${index}`;
  return {
    id,
    namespace,
    path: `${namespace}/${id}`,
    name: `${wordsFor(index, 2)}${isMatch(4) ? ' riquokkas' : ''}`,
    nodeType: isClaim ? 'Claim' : 'Task',
    content: {
      status: isMatch(1) || !isClaim ? 'Open' : STATUSES[(index / 2) % STATUSES.length],
      amount: ((index * 37) % 50_000) + (isMatch(1) ? 60_000 : 0),
      notes: `${wordsFor(size + index, 6)}${isMatch(5) ? ' wombat' : ''}${isMatch(6) ? ' lynx' : ''}`,
    },
    version: 1,
    createdDate: STAMP,
    createdBy: 'admin',
    lastModified: STAMP,
    lastModifiedBy: 'admin',
  };
}
