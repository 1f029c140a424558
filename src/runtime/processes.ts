import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

export const runProgram = promisify(execFile);

/** Process ids are used again, so a process is known by its id and the time it started. */
export interface ProcessMark {
  pid: number;
  started: string;
}

/** Undefined if no such process is running. */
export async function markOf(pid: number): Promise<ProcessMark | undefined> {
  try {
    const [state, started] = process.platform === 'linux' ? await askProc(pid) : await askPs(pid);
    const isZombie = state?.startsWith('Z');
    return started && !isZombie ? { pid, started } : undefined;
  } catch {
    return undefined;
  }
}

export async function isRunning(mark: ProcessMark): Promise<boolean> {
  return (await markOf(mark.pid))?.started === mark.started;
}

export function formatMark(mark: ProcessMark): string {
  return `${mark.pid}-${mark.started}`;
}

export function parseMark(text: string): ProcessMark {
  const [pid, started = ''] = text.split('-');
  return { pid: Number(pid), started };
}

async function askProc(pid: number): Promise<(string | undefined)[]> {
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8');
  const fieldsAfterName = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return [fieldsAfterName[0], fieldsAfterName[19]];
}

async function askPs(pid: number): Promise<(string | undefined)[]> {
  const env = { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC' };
  const { stdout } = await runProgram('ps', ['-o', 'state=,lstart=', '-p', String(pid)], { env });
  const [state, ...started] = stdout.trim().split(/\W+/);
  return [state, started.join('')];
}
