import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { pino } from 'pino';
import { stopRecorded, supervise } from '../../src/runtime/embedded/supervise.js';
import { formatMark, isRunning, markOf } from '../../src/runtime/processes.js';
import { useWorkplace } from './support.js';

const { folder } = useWorkplace();

describe('supervising a service', () => {
  it('says how a service that cannot start ended, with its last words', async () => {
    const args = ['-c', 'echo the disk is full; exit 3'];
    const service = { title: 'Store', folder, command: '/bin/sh', args, isReady: async () => false };
    await expect(supervise(service, pino())).rejects.toThrow(/Store did not start \(exit code 3\).*the disk is full/s);
  });

  it('stops the orphan of an earlier start, but not a process that only has its id', async () => {
    const orphan = spawn('sleep', ['60']);
    const exit = once(orphan, 'exit');
    const mark = (await markOf(orphan.pid!))!;

    writeFileSync(join(folder, 'pid'), formatMark({ ...mark, started: '1' }));
    await stopRecorded(folder);
    expect(await isRunning(mark)).toBe(true);

    writeFileSync(join(folder, 'pid'), formatMark(mark));
    await stopRecorded(folder);
    expect(await exit).toEqual([null, 'SIGTERM']);
  });
});
