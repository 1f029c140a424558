import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect } from '@jest/globals';
import type { MeshNode } from '../../src/mesh/node.js';
import type { Run } from '../../src/runs/run-schema.js';
import { parseMark, type ProcessMark } from '../../src/runtime/processes.js';
import { isReading, readingAnswer } from '../support/answers.js';
import { asksPurpose, choose, say, startAnthropic, type AnthropicStandIn } from '../support/anthropic.js';
import type { Api } from '../support/api-client.js';
import { spawnMeshflow, type Spawned } from '../support/process.js';
import { workAt } from '../support/work.js';

const CLAIM_RULES = 'Insurance/Claims/Instructions';

/** A folder to start processes in. The processes and the folder are gone after the file's tests. */
export function useWorkplace() {
  const folder = mkdtempSync(join(tmpdir(), 'meshflow-'));
  const spawned: Spawned[] = [];
  const models: AnthropicStandIn[] = [];
  afterAll(async () => {
    await Promise.all(spawned.map((process) => process.stop()));
    await Promise.all(models.map((model) => model.close()));
    rmSync(folder, { recursive: true, maxRetries: 10 });
  });
  return {
    folder,
    start(args: string[], env: Record<string, string> = {}): Spawned {
      spawned.push(spawnMeshflow(args, { cwd: folder, env: { MESHFLOW_SHUTDOWN_SECONDS: '1', ...env } }));
      return spawned.at(-1)!;
    },
    async startStallingModel() {
      const model = await startStallingModel();
      models.push(model);
      return model;
    },
  };
}

export function embeddedServices(dataFolder: string): ProcessMark[] {
  return ['mongodb', 'temporal'].map((name) => parseMark(readFileSync(join(dataFolder, name, 'pid'), 'utf8')));
}

export async function until(condition: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + 100_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`It never came true: ${condition}`);
    await sleep(100);
  }
}

export async function search(api: Api, query: string): Promise<MeshNode[]> {
  const response = await api(`/api/search?q=${encodeURIComponent(query)}`);
  return ((await response.json()) as { items: MeshNode[] }).items;
}

/** Has an agent look over each new claim before the reply, which gives the model a call in which to stall. */
export async function addAgentStep(api: Api): Promise<void> {
  const { node, patch } = workAt(api);
  const { steps } = (await node(CLAIM_RULES)).content;
  await patch(CLAIM_RULES, { content: { steps: steps.toSpliced(-1, 0, { agent: 'Look it over.' }) } });
}

export async function sendClaimMail(api: Api): Promise<Run> {
  const body = [
    'From: rosalind@achterberg.example',
    'To: claims@insurer.example',
    `Message-ID: <${crypto.randomUUID()}@achterberg.example>`,
    'Date: Tue, 10 Mar 2026 09:00:00 +0000',
    'Subject: Claim for a burst pipe',
    '',
    'I would like to make a claim on policy POL-2026-7001. A pipe burst on 8 March 2026 and flooded the kitchen.',
  ].join('\r\n');
  const response = await api('/api/emails', { body, headers: { 'content-type': 'message/rfc822' } });
  expect(response.ok).toBe(true);
  return (await response.json()) as Run;
}

export async function finished(api: Api, { id }: Run): Promise<Run> {
  return (await (await api(`/api/runs/${id}?wait=60`)).json()) as Run;
}

/** A model that has a claim filed and then, the first time it is asked, never answers: the run is held half done. */
async function startStallingModel() {
  const lossDate = { words: '8 March 2026', value: '2026-03-08' };
  const judgements = { isWitness: false, wantsNoClaim: false, isFollowUp: false };
  let stalled = false;
  const model = await startAnthropic((request) => {
    if (asksPurpose(request)) return choose('claim');
    const policyNumber = /POL-2026-[79]001/.exec(JSON.stringify(request.messages))?.[0] ?? '';
    const values = { Claim: { policyNumber, lossDate, description: 'A pipe burst' } };
    if (isReading(request)) return say(readingAnswer({ values, judgements }));
    if (stalled) return say('Nothing to add.');
    stalled = true;
    return new Promise(() => {});
  });
  return {
    ...model,
    env: { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'test' },
    untilStalled: () => until(async () => stalled),
  };
}

export async function expectOneClaimAndOneReply(api: Api, run: Run): Promise<void> {
  expect(await finished(api, run)).toMatchObject({ status: 'done', replies: [expect.any(String)] });
  expect(await search(api, 'nodeType:Claim')).toHaveLength(1);
  expect(await search(api, `namespace:Insurance/_Email direction:Outbound`)).toHaveLength(1);
}
