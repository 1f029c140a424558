import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { resolveAgent } from '../../src/agents/index.js';
import { ADMIN } from '../../src/mesh/caller.js';
import type { Run } from '../../src/runs/run-schema.js';
import type { ActivityLog } from '../../src/tools/code/activity-log.js';
import { startEverything } from '../mcp/outside/everything.js';
import { resultsOf, say, startAnthropic, turnOf, use } from '../support/anthropic.js';
import type { AnthropicStandIn, ApiRequest } from '../support/anthropic.js';
import { startTestPlatform, type TestPlatform } from '../support/platform.js';
import { nodeAt } from './fixtures.js';

let claude: AnthropicStandIn;
let app: TestPlatform;
let script: Parameters<typeof startAnthropic>[0];

beforeAll(async () => {
  claude = await startAnthropic((request) => script(request));
  app = await startTestPlatform({ env: { ANTHROPIC_BASE_URL: claude.url, MESHFLOW_LOG_LEVEL: 'error' } });
  await admin().create(nodeAt('Lab', 'Space'));
});
afterAll(async () => {
  await app.stop();
  await claude.close();
});

const admin = () => app.platform.store.as(ADMIN);

async function run(): Promise<Run> {
  const response = await app.api('/api/runs?wait=30', { json: { task: 'Go.', contextPath: 'Lab' } });
  return (await response.json()) as Run;
}

/** A model that makes one call, and answers with its result. */
function calling(name: string, input: object) {
  return (request: ApiRequest) => (turnOf(request) === 0 ? use(name, input) : say(resultsOf(request).join()));
}

describe("the platform's agents", () => {
  it.each(['Assistant', 'Researcher', 'Worker', 'Mail'])('%s resolves whole', async (name) => {
    const { warnings, instructions } = await resolveAgent(admin(), {}, name);
    expect(warnings).toEqual([]);
    expect(instructions).toContain('## Search');
  });
});

describe('an outside MCP server', () => {
  let server: Awaited<ReturnType<typeof startEverything>>;
  const echo = calling('demo__echo', { message: 'hello' });

  beforeAll(async () => {
    server = await startEverything();
    await admin().create(nodeAt('Lab/McpServer/demo', 'McpServer', { url: server.url }));
  });
  afterAll(async () => {
    await admin().delete('Lab/McpServer/demo');
    await server.kill();
  });

  it('gives an agent its tools with no further wiring', async () => {
    script = echo;
    expect(await run()).toMatchObject({ status: 'done', summary: 'Echo: hello' });
    expect(claude.refusals).toEqual([]);
  });

  it('leaves the agent an error to act on when it dies before a call', async () => {
    script = (request) => server.kill().then(() => echo(request));
    expect(await run()).toMatchObject({
      status: 'done',
      summary: expect.stringContaining('demo__echo was not called'),
    });
  });

  it('costs only its own tools while it is down', async () => {
    script = ({ tools = [] }) => say(tools.map(({ name }) => name).join());
    const { summary } = await run();
    expect(summary).toContain('Search');
    expect(summary).not.toContain('demo__');
  });

  it('serves a run that it was restarted under', async () => {
    server = await startEverything(server.port);
    script = async (request) => {
      if (turnOf(request) === 0) server = await server.kill().then(() => startEverything(server.port));
      return echo(request);
    };
    expect(await run()).toMatchObject({ status: 'done', summary: 'Echo: hello' });
  });

  it('sends the run to a person when it dies during a call', async () => {
    script = () => {
      // A ping, the list of tools, and then the call.
      void server.nextRequests(3).then(server.kill);
      return use('demo__trigger-long-running-operation', { duration: 50, steps: 1 });
    };
    expect(await run()).toMatchObject({ status: 'escalated', summary: expect.stringContaining('unknown whether') });
  });
});

describe('execute_script', () => {
  const logAt = async (path: string) => (await admin().get<ActivityLog>(path))!.content!;

  async function start(id: string, code: string): Promise<string> {
    const { path } = await admin().create(
      nodeAt(`Lab/${id}`, 'Code', { code, language: 'javascript', isExecutable: true }),
    );
    const response = await app.api('/api/tools/execute_script', { json: { path } });
    return JSON.parse(((await response.json()) as { text: string }).text).activityPath;
  }

  async function logOnce(path: string, holds: (log: ActivityLog) => boolean): Promise<ActivityLog> {
    for (; ; await sleep(100)) {
      const log = await logAt(path);
      if (holds(log)) return log;
    }
  }
  const ended = (path: string) => logOnce(path, ({ status }) => status !== 'Running');

  it('fails an endless loop and a memory bomb cleanly, while other runs and scripts go on', async () => {
    const loop = await start('loop', "console.log('Spinning'); for (;;) {}");
    const bomb = await start('bomb', 'const all = []; for (;;) all.push(new Array(1e6).fill(all.length));');
    expect(await logOnce(loop, ({ messages }) => messages.length > 0)).toEqual({
      status: 'Running',
      messages: ['Spinning'],
    });

    script = calling('Get', { path: 'Lab' });
    const [other, sum] = await Promise.all([run(), start('sum', 'return 1 + 1').then(ended)]);
    expect([other.status, sum.messages]).toEqual(['done', ['2']]);

    expect(await ended(bomb)).toEqual({ status: 'Failed', messages: [expect.stringContaining('out of memory')] });
    expect(await ended(loop)).toEqual({
      status: 'Failed',
      messages: ['Spinning', expect.stringContaining('time limit')],
    });
  });
});
