import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, isRefusal, MeshflowError } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { Mesh, MeshStore } from '../../mesh/mesh.js';
import type { TypeNode } from '../../mesh/node-type.js';
import type { MeshNode } from '../../mesh/node.js';
import { NODE_TYPE } from '../../mesh/types/type-definition.js';
import { activityNode, activityPathOf, type ActivityLog } from './activity-log.js';
import { checkSources, isError, type Diagnostic } from './checker.js';
import { sourcesOf, type Source } from './sources.js';

const WAIT_MS = 60_000;
const POLL_MS = 250;
/** Longer than a check may take, so a log that is still running after it belongs to a process that died. */
const ABANDONED_MS = 90_000;

interface CompileLog extends ActivityLog {
  /** Identifies the definition and the sources that were checked. */
  checked?: string;
}

export interface CompileReport {
  status: 'Ok' | 'Error' | 'Compiling' | 'Unknown';
  error?: string;
  message: string;
}

export function compileLogPath(type: TypeNode): string {
  return activityPathOf(type.path, 'compile');
}

/** The log doubles as the lock, so that one check of a type runs at a time across all processes. */
export async function compile(store: MeshStore, mesh: Mesh, type: TypeNode): Promise<CompileReport> {
  if (!(await mesh.can('Compile', type.path))) {
    throw new MeshflowError('forbidden', `Compiling ${type.path} needs the Compile permission, which an Editor has.`);
  }
  const system = store.as(SYSTEM);
  const sources = await sourcesOf(mesh, type);
  const checked = fingerprintOf(type, sources);
  for (const deadline = Date.now() + WAIT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const log = await system.get<CompileLog>(compileLogPath(type));
    if (isRunning(log)) continue;
    if (log?.content?.status !== 'Running' && log?.content?.checked === checked) return reportOf(log);
    if (await claim(system, type, log)) {
      await system.patch(compileLogPath(type), { content: await check(mesh, type, sources) });
      break;
    }
  }
  return reportOf(await system.get<CompileLog>(compileLogPath(type)));
}

export async function recordedResult(mesh: Mesh, type: TypeNode): Promise<CompileReport> {
  const log = await mesh.get<CompileLog>(compileLogPath(type));
  const report = reportOf(log);
  const checked = log?.content?.checked;
  const hasChanged = checked && checked !== fingerprintOf(type, await sourcesOf(mesh, type));
  return hasChanged
    ? { ...report, message: `${report.message} The type has changed since; compile it again.` }
    : report;
}

function fingerprintOf(type: TypeNode, sources: Source[]): string {
  return sha256(JSON.stringify([type.content, sources]));
}

function isRunning(log: MeshNode<CompileLog> | undefined): boolean {
  return log?.content?.status === 'Running' && Date.now() - Date.parse(log.lastModified) < ABANDONED_MS;
}

async function claim(system: Mesh, type: TypeNode, log: MeshNode<CompileLog> | undefined): Promise<boolean> {
  const messages = [`Started at ${new Date().toISOString()}.`];
  const node = activityNode(compileLogPath(type), `Check of ${type.name}`, { status: 'Running', messages });
  try {
    await (log ? system.update(node, { expectedVersion: log.version }) : system.create(node));
    return true;
  } catch (error) {
    if (hasCode(error, 'conflict', 'already_exists')) return false;
    throw error;
  }
}

async function check(mesh: Mesh, type: TypeNode, sources: Source[]): Promise<CompileLog> {
  const checked = fingerprintOf(type, sources);
  try {
    // An imported type was stored without this check.
    await NODE_TYPE.check?.(type as MeshNode, mesh);
    const errors = (await checkSources(sources)).filter(isError).map(lineOf);
    if (errors.length > 0) return { status: 'Failed', messages: errors, checked };
    return { status: 'Succeeded', messages: [`The schemas and ${sources.length} source(s) have no errors.`], checked };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { status: 'Failed', messages: [error.message] };
  }
}

function lineOf({ id, message, sourcePath, line = 0, character = 0 }: Diagnostic): string {
  return `${sourcePath ? `${sourcePath} (line ${line + 1}, column ${character + 1}): ` : ''}${id} ${message}`;
}

function reportOf(log: MeshNode<CompileLog> | undefined): CompileReport {
  const text = log?.content?.messages?.join('\n') ?? '';
  if (log?.content?.status === 'Succeeded') return { status: 'Ok', message: text };
  if (log?.content?.status === 'Failed') return { status: 'Error', error: text, message: 'The check found errors.' };
  if (isRunning(log)) return { status: 'Compiling', message: 'A check is running. Ask get_diagnostics shortly.' };
  return { status: 'Unknown', message: 'The type has not been checked, which is not the same as Ok. Compile it.' };
}
