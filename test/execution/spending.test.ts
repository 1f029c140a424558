import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { setTimeout as sleep } from 'node:timers/promises';
import { NO_USAGE } from '../../src/providers/model.js';
import { Ledger, type Purse } from '../../src/runs/ledger.js';
import type { Run, Step } from '../../src/runs/run-schema.js';
import { fail, OUT_OF_MONEY, say, use, type Answer } from '../support/anthropic.js';
import { startScripted, type Scripted } from '../support/scripted.js';
import { CLAIMS_MAILBOX, until } from '../support/work.js';

let work: Scripted;

beforeAll(async () => {
  work = await startScripted({ env: { MESHFLOW_LOG_LEVEL: 'silent' } });
});
afterAll(() => work.stop());

/** Gives the answers one request at a time, and then the last one for ever. */
const inTurn =
  (...answers: Answer[]) =>
  () =>
    answers.length > 1 ? answers.shift()! : answers[0]!;
const saying = ({ id }: Run, words: string) =>
  until(async () => [await work.run(id, 0)].find(({ summary }) => summary?.includes(words)));
const ledgers = () => work.platform.connections.db.collection<{ _id: string; costUsd: number }>('ledgers');

describe('a model call', () => {
  const broken = { ...say('Half'), usage: { input_tokens: 10_000 }, midStream: true };

  it('that keeps breaking is counted, and tried ever more seldom until the budget stops it', async () => {
    const content = { instructions: 'Work.', budget: { tokens: 33_000 } };
    await work.put('Agent/Thrifty', { name: 'Thrifty', nodeType: 'Agent', content });
    const askedAt: number[] = [];
    const task = work.script(() => (askedAt.push(Date.now()), broken));
    const run = await work.start({ task, agentName: 'Thrifty' });

    expect(run).toMatchObject({ status: 'failed', summary: expect.stringContaining('budget of 33000 tokens') });
    expect(askedAt).toHaveLength(3);
    expect(askedAt[2]! - askedAt[1]!).toBeGreaterThanOrEqual(2_000);
    expect(run.usage.inputTokens).toBeGreaterThanOrEqual(30_000);
    expect((await ledgers().findOne({ _id: `${run.id}/1` }))?.costUsd).toBeCloseTo(run.usage.costUsd, 8);
    const steps: Step[] = await work.steps(run.id);
    expect(steps.filter(({ label }) => label === 'A model call broke off')).toHaveLength(3);
  });

  it('that finds no credit or an overloaded API waits at no cost, and goes on afterwards', async () => {
    let answer = inTurn(fail(529), OUT_OF_MONEY.credit);
    const run = await work.start({ task: work.script(() => answer()), agentName: 'Worker' }, 0);
    expect(await saying(run, 'Empty credit')).toMatchObject({ status: 'running', usage: NO_USAGE });

    answer = inTurn(say('Topped up.'));
    const { summary, usage } = await work.run(run.id);
    expect(summary).toBe('Topped up.');
    expect((await ledgers().findOne({ _id: `${run.id}/1` }))?.costUsd).toBeCloseTo(usage.costUsd, 8);
  });
});

describe("a mailbox's daily budget", () => {
  it('counts what its runs start, makes the next mail wait, and lets it go on once it is raised', async () => {
    const content = { instructions: 'Work.', plugins: ['Mesh'], delegations: [{ agentPath: 'Agent/Worker' }] };
    await work.put('Agent/Desk', { name: 'Desk', nodeType: 'Agent', content });
    await work.patch(CLAIMS_MAILBOX, { content: { agent: 'Agent/Desk', dailyBudgetUsd: 1 } });
    const dear = work.script({ ...say('Dear.'), usage: { input_tokens: 500_000 } });
    const delegating = work.script(use('delegate_to_agent', { agentName: 'Worker', task: dear }), say('First.'));
    const first = await work.post({ from: 'first@example.org', body: delegating }, 0);
    await saying(first, `daily budget of ${CLAIMS_MAILBOX} is used up`);

    const asked = work.anthropic.requests.length;
    const second = await work.post({ from: 'second@example.org', body: work.script(say('Second.')) }, 0);
    expect((await saying(second, 'dailyBudgetUsd')).status).toBe('running');
    expect(work.anthropic.requests).toHaveLength(asked);
    expect((await work.start({ task: work.script(say('No mail.')), agentName: 'Worker' })).status).toBe('done');

    await work.patch(CLAIMS_MAILBOX, { content: { dailyBudgetUsd: 2 } });
    const ended = await Promise.all([first, second].map(({ id }) => work.run(id)));
    expect(ended.map(({ summary }) => summary?.split('\n').at(-1))).toEqual(['First.', 'Second.']);
    const today = `day/${new Date().toISOString().slice(0, 10)}/${CLAIMS_MAILBOX.toLowerCase()}`;
    expect((await ledgers().findOne({ _id: today }))?.costUsd).toBeGreaterThan(1);
    expect(await (await work.api('/metrics')).text()).toContain(`spent_today_usd{budget="${CLAIMS_MAILBOX}"} 1.`);
  });

  const quote = { inputTokens: 12_000, inputCostUsd: 0.03, outputTokens: 16_000, costPerOutputTokenUsd: 1e-5 };
  const callOf = (key: string) => ({ key, quote, onForfeit: () => sleep(0) });
  const pursesOf = (day: string, costUsd: number, run: string): Purse[] => [
    { ledger: day, limit: { costUsd }, dayOf: 'Desk/Mailbox/main' },
    { ledger: `${day}/${run}`, limit: { costUsd: 5 } },
  ];

  it('admits 200 calls at once whose worst cases together are four times as much', async () => {
    const ledger = await Ledger.open(work.platform.connections.db);
    const reserve = (key: string) => ledger.reserve(pursesOf('wide', 9, key), callOf(key));
    await reserve('first');
    const allowed = await Promise.all(Array.from({ length: 200 }, (_, index) => reserve(`call-${index}`)));
    expect(new Set(allowed)).toEqual(new Set([16_000]));
  });

  it('is shared by all processes, holds nothing for a call that must wait, and is new the next day', async () => {
    const [one, other] = [
      await Ledger.open(work.platform.connections.db),
      await Ledger.open(work.platform.connections.db),
    ];
    const [a, b] = [pursesOf('monday', 0.07, 'a'), pursesOf('monday', 0.07, 'b')];
    await one.reserve(a, callOf('a'));
    await expect(other.reserve(b, callOf('b'))).rejects.toMatchObject({ code: 'rate_limited' });
    await one.settle(a, 'a', { ...NO_USAGE, costUsd: 0.05 });
    await expect(other.reserve(b, callOf('b'))).rejects.toMatchObject({ code: 'unavailable', outage: 'daily_budget' });
    expect(await ledgers().findOne({ _id: 'monday/b' })).toBeNull();
    expect(await other.reserve(pursesOf('tuesday', 0.07, 'b'), callOf('b'))).toBe(16_000);
  });
});
