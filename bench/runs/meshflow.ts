// Meshflow as it is built, in processes of its own, reached over HTTP.
import { randomUUID } from 'node:crypto';
import type { Run } from '../../src/runs/run-schema.js';
import { packagePath } from '../../src/runtime/package-path.js';
import type { Smtp } from '../../test/support/smtp.js';
import { inScratchFolder } from '../support/services.js';
import { deskNodes, MAILBOX } from './desk.js';
import type { ScriptedModel } from './model.js';
import { withProgram, type Program } from './programs.js';
import { mailOf, type Case } from './script.js';

export const CLI = packagePath('dist/cli/main.js');
const INBOX = `emails?mailbox=${MAILBOX}`;
const WAIT = 'wait=60';

type Environment = Record<string, string>;
export type Send = ReturnType<typeof clientOf>['send'];

export interface Meshflow extends Program {
  env: Environment;
  /** Sends a mail from a new sender, and waits until it is done. */
  handle(mail: Case): Promise<Run>;
  /** Only sends it. */
  post(mail: Case): Promise<Run>;
  /** Starts work with a POST, and waits until it is done. `home` is where its id can be asked about. */
  finish<Work extends { id: string; status: string }>(path: string, body: object, home?: string): Promise<Work>;
}

export interface Setup {
  services: Environment;
  model: ScriptedModel;
  pages?: number;
  /** Takes the replies to routine mail, which are otherwise drafts. */
  smtp?: Smtp;
  /** `serve` brings no worker. */
  command?: 'up' | 'serve';
}

/** On a database and a task queue of its own, with the help desk in it. */
export function withMeshflow<Result>(setup: Setup, work: (meshflow: Meshflow) => Promise<Result>): Promise<Result> {
  const { services, model, smtp, pages = 10, command = 'up' } = setup;
  const name = randomUUID();
  const env = {
    ...services,
    MESHFLOW_DATABASE: name,
    TEMPORAL_TASK_QUEUE: name,
    ANTHROPIC_BASE_URL: model.url,
    MESHFLOW_ADMIN_TOKEN: randomUUID(),
    MESHFLOW_PORT: '0',
    MESHFLOW_LOG_LEVEL: 'error',
    // A long run keeps its whole conversation, as it does on the other side.
    MESHFLOW_BUDGET_USD: '100000',
    MESHFLOW_DAILY_BUDGET_USD: '100000000',
    MESHFLOW_COMPACT_AT_TOKENS: '100000000',
  };
  const fillAndWork = async (program: Program) => {
    const client = clientOf(program.url, env.MESHFLOW_ADMIN_TOKEN);
    for (const [path, node] of deskNodes(pages, smtp?.settings)) await client.send('PUT', `nodes/${path}`, node);
    return work({ ...program, ...client, env });
  };
  return inScratchFolder((folder) => {
    const args = command === 'up' ? ['up', '--no-samples', '--data', folder] : ['serve'];
    return withProgram([CLI, ...args], fillAndWork, { env, ready: /ready at (\S+)\n/ });
  });
}

export function withWorker<Result>(
  { env }: Meshflow,
  slots: number,
  work: (worker: Program) => Promise<Result>,
): Promise<Result> {
  return withProgram([CLI, 'worker'], work, { env: { ...env, MESHFLOW_WORKER_SLOTS: String(slots) }, ready: /ready/ });
}

export function clientOf(url: string, token: string) {
  async function send<Answer>(method: string, path: string, body?: object): Promise<Answer> {
    const isMail = Buffer.isBuffer(body);
    const response = await fetch(`${url}/api/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': isMail ? 'message/rfc822' : 'application/json' },
      body: isMail ? body.toString() : JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`, { cause: response.status });
    return (response.status === 204 ? undefined : await response.json()) as Answer;
  }

  async function finish<Work extends { id: string; status: string }>(path: string, body: object, home = path) {
    let work = await send<Work>('POST', `${path}${path.includes('?') ? '&' : '?'}${WAIT}`, body);
    while (work.status === 'running') work = await send<Work>('GET', `${home}/${work.id}?${WAIT}`);
    if (work.status !== 'done') throw new Error(`It did not end as done: ${JSON.stringify(work)}`);
    return work;
  }

  return {
    send,
    finish,
    post: (mail: Case) => send<Run>('POST', INBOX, mailOf(mail)),
    handle: (mail: Case) => finish<Run>(INBOX, mailOf(mail), 'runs'),
  };
}
