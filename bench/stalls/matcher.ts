// The cases of `stalls` for the built-in engine: hard threads to read, and many purposes to learn.
import { matchReading, matchRequests } from '../../src/reading/index.js';
import type { ThreadMail } from '../../src/providers/model.js';
import type { SortingTask } from '../../src/reading/index.js';
import { bare, FAULT, inbound } from '../../test/reading/matcher/threads.js';

const REPORT = 'LFT-204 jammed on 3 March.\n\n';
const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));
const wordOf = (index: number) => [...String(index)].map((digit) => `${'bcdfghklmn'[Number(digit)]}o`).join('');
const sentenceOf = (seed: number) => times(12, (index) => wordOf(((seed * 31 + index * 7919) % 5000) + 100)).join(' ');

/** Each has three words of its own among those that all share. */
const purposesOf = (count: number): SortingTask['purposes'] =>
  times(count, (purpose) => ({
    id: wordOf(purpose),
    description: crypto.randomUUID(),
    examples: times(
      30,
      (example) => `Please see to my ${wordOf(purpose * 3 + (example % 3))}, ${sentenceOf(purpose * 30 + example)}.`,
    ),
  }));
const FEW_PURPOSES = purposesOf(2);

const learning = (count: number) => (share: number) => {
  const purposes = purposesOf(count * share);
  return () => matchRequests({ purposes, post: bare(inbound(REPORT)) });
};

const reading = (make: (share: number) => string[]) => (share: number) => {
  const thread: ThreadMail[] = make(share).map((body) => inbound(body));
  return async () => {
    await matchRequests({ purposes: FEW_PURPOSES, post: bare(...thread) });
    // In a run, these are two steps.
    await new Promise((resolve) => setTimeout(resolve, 10));
    await matchReading({ post: bare(...thread), extracts: { FAULT }, judges: {}, prose: [], asksVeto: false });
  };
};

const nested = (depth: number, lines: number) =>
  times(depth, (level) => `${'>'.repeat(level + 1)} ${sentenceOf(level)}\n`.repeat(lines)).join('');

/** Each prepares its work at a share of the full size. */
export const MATCHER_WORK: Record<string, (share: number) => () => Promise<unknown>> = {
  'Matcher: 900 KB in 400 quotes': reading((share) => [REPORT + nested(400 * share, 8)]),
  'Matcher: 200 mails that each quote all before': reading((share) =>
    times(200 * share, (mail) => REPORT + nested(mail, 1)),
  ),
  'Matcher: 380 dates': reading((share) => [
    times(380 * share, (index) => `We met on 1.${(index % 12) + 1}.2025.`).join(' '),
  ]),
  'Matcher: 1,000 header blocks': reading((share) => ['From: b@example.org\nSubject: a\nb\n'.repeat(1000 * share)]),
  'Matcher: learning 100 purposes of 30 examples': learning(100),
  'Matcher: learning 1,000 purposes of 30 examples': learning(1000),
};
