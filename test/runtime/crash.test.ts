import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, jest } from '@jest/globals';
import { parse } from 'yaml';
import { quietPort } from '../../src/runtime/embedded/steady-port.js';
import { listen } from '../../src/runtime/listen.js';
import { SETTING_NAMES } from '../../src/runtime/settings.js';
import { apiAt } from '../support/api-client.js';
import { reportOf } from '../support/claims.js';
import { envWithExamples } from '../support/examples.js';
import { spawnNode } from '../support/process.js';
import { TEST_ADMIN_TOKEN } from '../support/services.js';
import { CLAIMS_MAILBOX, workAt } from '../support/work.js';
import { addAgentStep, embeddedServices, expectOneClaimAndOneReply, sendClaimMail, useWorkplace } from './support.js';

jest.setTimeout(300_000);

const { folder, start, startStallingModel } = useWorkplace();

/** `up` on a data folder of its own, with one run that has filed its claim and waits for the model. */
async function upWithOpenRun(name: string) {
  const model = await startStallingModel();
  const up = (data = name) =>
    start(['up', '--data', data, '--port', '0', '--no-samples'], {
      ...model.env,
      MESHFLOW_ADMIN_TOKEN: TEST_ADMIN_TOKEN,
    });
  const first = up();
  const api = apiAt(await first.ready());
  await addAgentStep(api);
  const run = await sendClaimMail(api);
  await model.untilStalled();
  return { up, first, run, services: embeddedServices(join(folder, name)) };
}

// Each case mostly waits for Temporal to miss a heartbeat, so they wait together.
describe('a run that is cut off half done ends with one claim and one reply', () => {
  it.concurrent('after SIGKILL of a worker, started as docker-compose.yml starts it', async () => {
    const { serve, worker } = parse(readFileSync('docker-compose.yml', 'utf8'), { merge: true }).services;
    expect([...SETTING_NAMES, 'MESHFLOW_URL', 'MESHFLOW_TOKEN']).toEqual(
      expect.arrayContaining(Object.keys(serve.environment)),
    );
    const model = await startStallingModel();
    const port = String(await quietPort());
    const url = `http://127.0.0.1:${port}`;
    const here = { MESHFLOW_HOST: '127.0.0.1', MESHFLOW_PORT: port, MESHFLOW_BASE_URL: url, MESHFLOW_URL: url };
    const env = { ...serve.environment, ...(await envWithExamples()), ...here, ...model.env };
    const healthCheck = async () => (await spawnNode(serve.healthcheck.test.slice(2), { env }).exited).code;

    const server = start(serve.command, env);
    const api = apiAt(await server.ready());
    expect(await healthCheck()).toBe(1);
    await addAgentStep(api);
    const run = await sendClaimMail(api);
    const doomed = start(worker.command, env);
    await model.untilStalled();
    expect(await healthCheck()).toBe(0);
    await doomed.stop('SIGKILL');
    const successor = start(worker.command, env);

    await expectOneClaimAndOneReply(api, run);
    const ends = await Promise.all([server.stop(), successor.stop('SIGINT')]);
    expect(ends).toMatchObject([{ code: 0 }, { code: 0 }]);
    const logs = [...ends, doomed.output].map(({ stderr }) => stderr).join('');
    expect(
      logs
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toContainEqual(expect.objectContaining({ msg: 'Stopping.' }));
    expect(logs).not.toMatch(new RegExp(`burst|achterberg|${TEST_ADMIN_TOKEN}`, 'i'));
  });

  it.concurrent('after SIGKILL of the whole tree, and a call that waited for approval is then made once', async () => {
    const { up, first, run, services } = await upWithOpenRun('killed');
    const before = workAt(apiAt(await first.ready()));
    await before.patch(CLAIMS_MAILBOX, { content: { approve: [{ tool: 'Create' }] } });
    const waiting = await before.post({
      ...(await reportOf(before, 1)),
      body: 'A pipe burst on 8 March 2026. It is POL-2026-9001.',
    });
    for (const pid of [first.child.pid!, ...services.map((service) => service.pid)]) process.kill(pid, 'SIGKILL');
    await first.exited;

    const api = apiAt(await up().ready());
    await expectOneClaimAndOneReply(api, run);
    expect((await workAt(api).act(waiting.id, 'approve')).status).toBe('done');
    expect(await workAt(api).search('nodeType:Claim contactEmail:holder1@example.org')).toMatchObject([{ version: 1 }]);
  });

  it.concurrent('in a restored backup, whose old ports are taken', async () => {
    const { up, first, run } = await upWithOpenRun('saved');
    await first.stop();
    expect(await start(['backup', 'backup.tgz', '--data', 'saved']).exited).toMatchObject({ code: 0 });
    expect(await start(['restore', 'backup.tgz', '--data', 'restored']).exited).toMatchObject({ code: 0 });
    const oldPorts = ['mongodb', 'temporal'].map((name) => Number(readFileSync(join(folder, 'saved', name, 'port'))));
    const squatters = await Promise.all(oldPorts.map((port) => listen('127.0.0.1', port)));

    await expectOneClaimAndOneReply(apiAt(await up('restored').ready()), run);
    await Promise.all(squatters.map((squatter) => squatter.stop()));
  });
});
