import pLimit from 'p-limit';
import { isObject } from '../../common/json.js';
import { SYSTEM, type Caller } from '../../mesh/caller.js';
import type { Mesh, MeshStore } from '../../mesh/mesh.js';
import type { MeshNode, NodeRef } from '../../mesh/node.js';
import { bearsMail, isConversation } from '../../runs/mail-read.js';
import { WriteGate, type Clearance } from '../guarded-writes.js';
import type { ActivityLog } from './activity-log.js';
import { runSandboxed, SCRIPT_LIMITS, type SandboxHost, type ScriptLimits } from './sandbox.js';
import { meshClient } from './script-api.js';
import { sourceOf, type Source } from './sources.js';

const LOG_EVERY_MS = 2000;

/** Stored as a job. Its workflow is told only the id. */
export interface ScriptJob {
  id: string;
  caller: Caller;
  script: NodeRef;
  activityPath: string;
  /** The run that asked for it, which its writes then name. */
  runId?: string;
  /** What that run's `approve` rules let it write. */
  clearance?: Clearance;
}

const fewAtOnce = pLimit(4);

/** A script's failure goes into its log. Only an outage or the signal is thrown, and then the job may be run again. */
export async function runScript(
  store: MeshStore,
  job: ScriptJob,
  signal?: AbortSignal,
  limits: ScriptLimits = SCRIPT_LIMITS,
): Promise<void> {
  const system = store.as(SYSTEM);
  if ((await system.get<ActivityLog>(job.activityPath))?.content?.status !== 'Running') return;

  const messages: string[] = [];
  const mark: Partial<ActivityLog> = {};
  const save = (content: Partial<ActivityLog>): Promise<unknown> =>
    system.patch(job.activityPath, { content: { ...content, ...mark } });
  let saving: Promise<unknown> = Promise.resolve();
  // A failed progress note is made up for by the next one.
  const progress = setInterval(() => {
    saving = saving.then(() => save({ messages })).catch(() => undefined);
  }, LOG_EVERY_MS);
  let failure: string | undefined;
  try {
    const host = { log: (text: string) => messages.push(text), limits, signal };
    failure = await fewAtOnce(() => execute(store, job, host, () => (mark.hasReadMail = true)));
  } finally {
    clearInterval(progress);
    await saving;
  }
  await save(failure ? { status: 'Failed', messages: [...messages, failure] } : { status: 'Succeeded', messages });
}

async function execute(
  store: MeshStore,
  job: ScriptJob,
  host: Omit<SandboxHost, 'call'>,
  onMail: () => void,
): Promise<string | undefined> {
  const { id, caller, script, runId, clearance } = job;
  const stored = await store.as(caller).version(script.path, script.version);
  const source = stored && sourceOf(stored.node);
  if (!source) return `Version ${script.version} of ${script.path} can no longer be read.`;
  const gate = clearance && new WriteGate(clearance);
  const ask = meshClient((key) => store.as(caller, { runId, operationKey: key && `${id}/${key}`, ...gate?.options }));
  async function call(asked: unknown): Promise<unknown> {
    const answer = await ask(asked);
    const nodes = [answer].flat().filter(isObject) as unknown as MeshNode[];
    if (nodes.some((node) => bearsMail(node) || isConversation(node))) onMail();
    return answer;
  }
  const failure = await runSandboxed(source, { ...host, call });
  // The script may have caught the refusal.
  return gate?.stopped
    ? `The script was about to ${gate.stopped}. That needs approval, and its trial run did not show it. Nothing was written from there on.`
    : failure;
}

/** Runs a script here and now, on a mesh that stores nothing, so that a person can be shown what it would write. */
export async function tryScript(source: Source, mesh: Mesh, signal?: AbortSignal): Promise<void> {
  const host = { call: meshClient(() => mesh), log: () => undefined, limits: SCRIPT_LIMITS, signal };
  await fewAtOnce(() => runSandboxed(source, host));
}
