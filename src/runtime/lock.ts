import { randomInt } from 'node:crypto';
import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatMark, isRunning, markOf, parseMark } from './processes.js';

export type LockAttempt = { held: true; release(): Promise<void> } | { held: false; holderPid: number };

/**
 * A lock between processes that is free again the moment its holder dies. Each contender leaves its mark in `folder`
 * and holds the lock if no other living one is there. Two that arrive together both step back and try again.
 */
export async function tryLock(folder: string): Promise<LockAttempt> {
  await mkdir(folder, { recursive: true });
  const self = await markOf(process.pid);
  if (!self) throw new Error('This system does not say which processes run. On Windows, use WSL or Docker Compose.');
  for (let attempt = 1; ; attempt++) {
    const entry = await mkdtemp(join(folder, `${formatMark(self)}-`));
    const release = (): Promise<void> => rm(entry, { recursive: true, force: true });
    const holderPid = await livingRival(folder, basename(entry));
    if (holderPid === undefined) return { held: true, release };
    await release();
    if (attempt === 5) return { held: false, holderPid };
    await sleep(randomInt(10, 150));
  }
}

async function livingRival(folder: string, ownEntry: string): Promise<number | undefined> {
  for (const entry of await readdir(folder)) {
    if (entry === ownEntry) continue;
    const mark = parseMark(entry);
    if (await isRunning(mark)) return mark.pid;
    await rm(join(folder, entry), { recursive: true, force: true });
  }
  return undefined;
}
