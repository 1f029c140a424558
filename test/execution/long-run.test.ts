import { expect, test } from '@jest/globals';
import { say, use } from '../support/anthropic.js';
import { historyOf } from '../support/history.js';
import { startScripted } from '../support/scripted.js';

// Enough to continue as new once. `LONG_RUN_TURNS=1000 npm test -- long-run` takes a few minutes.
const TURNS = Number(process.env.LONG_RUN_TURNS ?? 320);
const SECRET = 'zebracrossing';

test(`a run of ${TURNS} turns continues as new, and no history of it is large or holds its text`, async () => {
  const it = await startScripted({ env: { MESHFLOW_COMPACT_AT_TOKENS: '6000', MESHFLOW_BUDGET_USD: '500' } });
  try {
    await it.put('Agent/Patient', {
      name: 'Patient',
      nodeType: 'Agent',
      content: { instructions: 'Work.', maxTurns: TURNS },
    });
    let turns = 0;
    const cue = it.script((request) => {
      if (!request.tools?.length) return say(`Notes on ${SECRET}.`);
      return ++turns < TURNS ? use('Search', { query: `namespace:Agent name:${SECRET}` }) : say(SECRET);
    });
    const run = await it
      .run((await it.start({ task: `${SECRET} ${cue}`, agentName: 'Patient' }, 0)).id, 280)
      .then(({ id }) => it.run(id, 280));
    expect(run).toMatchObject({ status: 'done', summary: SECRET });
    expect(turns).toBe(TURNS);

    const { temporal } = it.platform.connections;
    const histories: string[] = [];
    for await (const { runId } of temporal.workflow.list({ query: `WorkflowId = '${run.id}'` })) {
      histories.push(await historyOf(temporal, run.id, runId));
    }
    expect(histories.length).toBeGreaterThan(1);
    expect(Math.max(...histories.map(({ length }) => length))).toBeLessThan(1_000_000);
    expect(histories.filter((history) => history.includes(SECRET))).toEqual([]);
  } finally {
    await it.stop();
  }
}, 600_000);
