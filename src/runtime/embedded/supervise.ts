import { spawn, type ChildProcess } from 'node:child_process';
import { mkdir, open, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { MeshflowError } from '../../common/errors.js';
import { DISK_REMEDY } from '../../common/mongodb/outage.js';
import { isFull, requireSpace } from '../disk-space.js';
import { formatMark, isRunning, markOf, parseMark, type ProcessMark } from '../processes.js';
import type { Stoppable } from '../teardown.js';

export interface Service {
  title: string;
  /** Takes the service's `log` and `pid` files. */
  folder: string;
  command: string;
  args: string[];
  env?: Record<string, string>;
  /** Asked again and again until it says yes; a throw counts as no. */
  isReady(): Promise<boolean>;
}

const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 5_000;
const RESTART_DELAY_MS = 1_000;

/** Starts a program, waits until it is ready, and starts it again whenever it dies. */
export async function supervise(service: Service, logger: Logger): Promise<Stoppable> {
  await mkdir(service.folder, { recursive: true });
  let child = await launch(service);
  const stopping = new AbortController();
  const pause = (): Promise<void> => sleep(RESTART_DELAY_MS, undefined, { signal: stopping.signal });

  async function keepAlive(): Promise<void> {
    for (;;) {
      await child.exited;
      await pause();
      if (await isFull(service.folder))
        logger.error(`${service.title} stopped, since its disk is full. ${DISK_REMEDY}`);
      while (await isFull(service.folder)) await pause();
      logger.warn(`${service.title} stopped; starting it again. Its log is ${join(service.folder, 'log')}.`);
      child = await launch(service).catch((error: unknown) => {
        logger.error({ err: error }, `${service.title} could not be started; trying again.`);
        return child;
      });
    }
  }
  async function stop(): Promise<void> {
    stopping.abort();
    await stopRecorded(service.folder);
  }

  await untilReady(service, child).catch(async (error: unknown) => {
    await stop();
    await requireSpace(service.folder);
    throw error;
  });
  keepAlive().catch((error: unknown) => {
    if (!stopping.signal.aborted) logger.error({ err: error }, `${service.title} cannot be started again.`);
  });
  return { stop };
}

/** Stops the process that `folder` records: our own child, or the orphan of a parent that was killed. */
export async function stopRecorded(folder: string): Promise<void> {
  const pidFile = join(folder, 'pid');
  const mark = parseMark(await readFile(pidFile, 'utf8').catch(() => ''));
  await signalAndWait(mark, 'SIGTERM');
  await signalAndWait(mark, 'SIGKILL');
  await rm(pidFile, { force: true });
}

async function signalAndWait(mark: ProcessMark, signal: NodeJS.Signals): Promise<void> {
  if (!(await isRunning(mark))) return;
  try {
    process.kill(mark.pid, signal);
  } catch (error) {
    if (await isRunning(mark)) throw error;
  }
  const deadline = Date.now() + STOP_TIMEOUT_MS;
  while (Date.now() < deadline && (await isRunning(mark))) await sleep(25);
}

interface Child {
  /** Says how it ended. */
  exited: Promise<string>;
}

async function launch({ folder, command, args, env }: Service): Promise<Child> {
  const logFile = join(folder, 'log');
  await rename(logFile, `${logFile}.old`).catch(() => undefined);
  const log = await open(logFile, 'w');
  // The services get none of our environment, which holds secrets and names that they read as their own settings.
  // Detached, they miss the terminal's Ctrl-C, and are still there while the worker finishes its work.
  const child = spawn(command, args, {
    detached: true,
    stdio: ['ignore', log.fd, log.fd],
    env: { HOME: folder, ...env },
  });
  tieToThisProcess(child);
  const exited = new Promise<string>((resolve) => {
    child.once('error', (error) => resolve(error.message));
    child.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`));
  });
  const mark = child.pid && (await markOf(child.pid));
  await log.close();
  try {
    if (mark) await writeFile(join(folder, 'pid'), formatMark(mark));
  } catch (error) {
    // Without that file nothing could stop it later.
    child.kill('SIGKILL');
    throw error;
  }
  return { exited };
}

/** A shell waits on a pipe that closes when this process dies, however it dies, and then stops the child. */
function tieToThisProcess(child: ChildProcess): void {
  if (!child.pid) return;
  const watcher = spawn('/bin/sh', ['-c', `read line; kill ${child.pid}`], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  child.once('exit', () => watcher.kill());
}

async function untilReady(service: Service, child: Child): Promise<void> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!(await service.isReady().catch(() => false))) {
    const ended = await Promise.race([child.exited, sleep(50)]);
    if (!ended && Date.now() < deadline) continue;
    const logFile = join(service.folder, 'log');
    const lastWords = (await readFile(logFile, 'utf8')).slice(-600);
    const message = `${service.title} did not start (${ended ?? 'no answer'}). Its log, ${logFile}, ends:\n${lastWords}`;
    throw new MeshflowError('unavailable', message);
  }
}
