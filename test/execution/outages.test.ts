// MongoDB and Temporal are taken away by the chaos run.
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { Run } from '../../src/runs/run-schema.js';
import { quietPort } from '../../src/runtime/embedded/steady-port.js';
import { asksPurpose, choose, fail, startAnthropic, turnOf, use } from '../support/anthropic.js';
import { startTestPlatform, type TestPlatform } from '../support/platform.js';
import { addProsePurpose, PROSE_PURPOSE, REPORT } from '../support/prose-purpose.js';
import { isolatedEnv } from '../support/services.js';
import { startSmtp, type Smtp } from '../support/smtp.js';
import { CLAIMS_MAILBOX, until, workAt } from '../support/work.js';

const LOSS = { policyNumber: 'POL-2026-7001', lossDate: '2026-03-08', description: 'A pipe burst.' };
const TURNS = [
  use('Create', { node: { name: 'Burst pipe', nodeType: REPORT, content: LOSS } }),
  use('Reply', { body: 'Your claim is filed.' }),
];
/** More than a fault of unknown kind is given. */
const MANY_TRIES = 5;

let model: Awaited<ReturnType<typeof startAnthropic>>;
let modelFailures = 0;
let env: Record<string, string>;
let meshflow: TestPlatform;
let work: ReturnType<typeof workAt>;
let smtp: Smtp;

async function start() {
  meshflow = await startTestPlatform({ env });
  work = workAt(meshflow.api);
}
async function restart() {
  await meshflow.stop();
  await start();
}
const setMailbox = (content: object) => work.patch(CLAIMS_MAILBOX, { content });
const claimsOf = (sender: string) => work.search(`nodeType:${REPORT} contactEmail:${sender}`);
const sentTo = (sender: string) => smtp.received.filter(({ to }) => to.includes(sender));
const untilSummary = ({ id }: Run, words: RegExp) =>
  until(async () => [await work.run(id, 0)].find(({ summary = '' }) => words.test(summary)));

beforeAll(async () => {
  model = await startAnthropic((request) => {
    if (modelFailures > 0) return fail(modelFailures-- % 2 ? 529 : 500);
    return asksPurpose(request) ? choose(PROSE_PURPOSE) : TURNS[turnOf(request)]!;
  });
  smtp = await startSmtp();
  env = {
    ...(await isolatedEnv()),
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: 'any',
    MESHFLOW_LOG_LEVEL: 'silent',
  };
  await start();
  await addProsePurpose(meshflow.api);
});
afterAll(() => Promise.all([meshflow.stop(), smtp.stop(), model.close()]));

describe('mail', () => {
  it('waits out an outage of the model and one of SMTP, and says what it waits for', async () => {
    const from = 'patient@example.org';
    const port = await quietPort();
    await setMailbox({ replies: 'send', smtp: { ...smtp.settings, port } });
    modelFailures = MANY_TRIES;
    const run = await work.post({ from, body: 'A pipe burst.' }, 0);
    expect((await untilSummary(run, /Anthropic|model|Claude/)).status).toBe('running');
    expect((await untilSummary(run, /127\.0\.0\.1/)).status).toBe('running');

    await smtp.stop();
    smtp = await startSmtp({ port });
    expect((await work.run(run.id)).status).toBe('done');
    expect([modelFailures, (await claimsOf(from)).length, sentTo(from).length]).toEqual([0, 1, 1]);
  });
});

describe('an approval that is given after a restart', () => {
  it('executes the call once and sends the reply once, also when it is given twice', async () => {
    const [writer, reader] = ['writer@example.org', 'reader@example.org'];
    await setMailbox({ replies: 'approve', smtp: smtp.settings });
    const replying = await work.post({ from: reader, body: 'A pipe burst.' });
    await setMailbox({ approve: [{ tool: 'Create' }] });
    const creating = await work.post({ from: writer, body: 'A pipe burst.' });
    expect([creating.pending?.tool, replying.pending?.tool]).toEqual(['Create', 'Reply']);

    await restart();
    expect([await claimsOf(writer), sentTo(reader)]).toEqual([[], []]);
    for (const { id, pending } of [creating, replying]) {
      const approve = async () =>
        (await meshflow.api(`/api/runs/${id}/approve`, { json: { step: pending?.step } })).status;
      expect((await Promise.all([approve(), approve()])).sort()).toEqual([200, 409]);
    }
    expect([(await work.run(replying.id)).status, sentTo(reader).length]).toEqual(['done', 1]);
    expect((await work.run(creating.id)).pending?.tool).toBe('Reply');
    expect(await claimsOf(writer)).toMatchObject([{ version: 1, content: LOSS }]);

    expect([(await work.act(creating.id, 'reject')).status, sentTo(writer)]).toEqual(['done', []]);
  });
});
