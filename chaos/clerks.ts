// Two Editors who answer every review at the same moment, and often differently.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Card, Verdict } from '../src/review/card.js';
import type { Run } from '../src/runs/run-schema.js';
import { apiAt } from '../test/support/api-client.js';
import { workAt } from '../test/support/work.js';

/** `reword` confirms with another reply, `correct` with another weight, and `resort` refuses with another purpose. */
export const ACTS = ['confirm', 'reword', 'correct', 'refuse', 'resort'] as const;
export type Act = (typeof ACTS)[number];

export const CORRECTED_WEIGHT = 99;
export const REWORDED = 'A clerk wrote this.';

/** Their number shares no factor with that of the routes, so each contest meets each route. */
const CONTESTS: [Act, Act][] = [
  ['confirm', 'confirm'],
  ['correct', 'correct'],
  ['refuse', 'refuse'],
  ['reword', 'confirm'],
  ['resort', 'resort'],
  ['confirm', 'refuse'],
  ['correct', 'confirm'],
];
const CLERKS = ['ann', 'bob'];
const CARDS_IN_HAND = 8;
const POLL_MS = 500;

export interface Attempt {
  subject: string;
  act: Act;
  /** That of the card which it answers. */
  stamp: string;
  at: number;
  /** `told` that nothing was done. Without an answer, the verdict may or may not be stored. */
  answer: 'taken' | 'told' | 'none';
}

export interface Clerks {
  attempts: Attempt[];
  /** The subjects of the runs that they retried, since a call to the carrier was interrupted. */
  retried: string[];
  /** How many messages will get no reply, as far as they know. */
  refusals(): number;
  stop(): Promise<void>;
}

type Work = ReturnType<typeof workAt>;

/** With several servers, each clerk works at another. */
export async function startClerks(urls: string[]): Promise<Clerks> {
  const admin = workAt(apiAt(urls[0]!));
  const tokens = await Promise.all(CLERKS.map((name) => hire(admin, name)));
  const apis = tokens.map((token, index) => apiAt(urls[index % urls.length]!, token));
  const desk = workAt(apis[0]!);
  const attempts: Attempt[] = [];
  const retried: string[] = [];
  const inHand = new Set<string>();
  let isStopped = false;

  async function review({ id, title: subject }: Run): Promise<void> {
    const card: Card = await desk.json(`/api/runs/${id}/review`);
    if (card.run.review !== 'open' || card.after.length > 0) return;
    const isResorted = card.run.reviewed?.note === 'resort';
    const acts = CONTESTS[isResorted ? 0 : Number(/\d+/.exec(subject)) % CONTESTS.length]!;
    const give = async (act: Act, clerk: number): Promise<void> => {
      const attempt: Attempt = { subject, act, stamp: card.stamp, at: Date.now(), answer: 'none' };
      attempts.push(attempt);
      const json = { ...verdictFor(act, card), note: act, stamp: card.stamp };
      const response = await apis[clerk]!(`/api/runs/${id}/review`, { json });
      if (response.status < 500) attempt.answer = response.ok ? 'taken' : 'told';
      await response.body?.cancel();
    };
    await Promise.allSettled(acts.map(give));
  }

  async function retry({ id, title }: Run): Promise<void> {
    retried.push(title);
    await desk.json(`/api/runs/${id}/retry`, { json: {} });
  }

  async function takeUp(filter: string, work: (run: Run) => Promise<void>, isFor = (_run: Run) => true): Promise<void> {
    const { items } = await desk.json(`/api/runs?${filter}&limit=200`);
    for (const run of (items as Run[]).filter(isFor).reverse()) {
      if (inHand.has(run.id) || inHand.size >= CARDS_IN_HAND) continue;
      inHand.add(run.id);
      void Promise.allSettled([work(run)]).then(() => inHand.delete(run.id));
    }
  }

  async function work(): Promise<void> {
    for (; !isStopped; await sleep(POLL_MS)) {
      // Whatever a kill makes fail is still listed next time.
      await Promise.allSettled([takeUp('review=open', review), takeUp('status=escalated', retry, isInterrupted)]);
    }
  }

  const working = work();
  const isRefusal = ({ act, answer }: Attempt): boolean => act === 'refuse' && answer !== 'told';
  return {
    attempts,
    retried,
    refusals: () => new Set(attempts.filter(isRefusal).map(({ subject }) => subject)).size,
    stop() {
      isStopped = true;
      return working;
    },
  };
}

const isInterrupted = ({ summary = '' }: Run): boolean => summary.includes('carrier__book was interrupted');

function verdictFor(act: Act, { run, records }: Card): Verdict {
  const fields = { content: { weight: CORRECTED_WEIGHT } };
  const verdicts: Record<Act, Verdict> = {
    confirm: { verdict: 'confirm' },
    reword: { verdict: 'confirm', reply: REWORDED },
    correct: { verdict: 'confirm', corrections: records.map(({ path }) => ({ path, fields })) },
    refuse: { verdict: 'refuse' },
    resort: { verdict: 'refuse', purpose: run.purpose === 'freight' ? 'special' : 'freight' },
  };
  return verdicts[act];
}

/** Gives the new Editor's token. */
async function hire({ put, json }: Work, userId: string): Promise<string> {
  await put(userId, { name: userId, nodeType: 'User', content: {} });
  const content = { accessObject: userId, roles: [{ role: 'Editor' }] };
  await put(`Depot/_Access/${userId}_Access`, {
    name: userId,
    nodeType: 'AccessAssignment',
    mainNode: 'Depot',
    content,
  });
  return (await json('/api/tokens', { json: { label: 'Chaos', userId } })).rawToken;
}
