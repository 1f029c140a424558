import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { MongoServerError, type Db } from 'mongodb';
import { toFailure } from '../../src/activities/failures.js';
import { problemOf } from '../../src/http/problem.js';
import { isOutage, reportingOutages } from '../../src/common/mongodb/outage.js';
import { DiskWatch } from '../../src/runtime/disk-watch.js';
import { supervise } from '../../src/runtime/embedded/supervise.js';
import { createLogger } from '../../src/runtime/logger.js';
import { startServerOnly } from '../../src/runtime/start.js';
import { readSettings } from '../../src/runtime/settings.js';
import { isolatedEnv } from '../support/services.js';
import { until } from '../support/work.js';
import { useWorkplace } from './support.js';

function logged() {
  const lines: string[] = [];
  return { lines, logger: createLogger('warn', { write: (line) => void lines.push(JSON.parse(line).msg) }) };
}

describe("MongoDB's word of a full disk", () => {
  const refusals = [
    { code: 14031, errmsg: 'available disk space of 1 bytes is less than required minimum of 524288000' },
    { code: 8, errmsg: '28: No space left on device' },
    { code: 8000, errmsg: 'you are over your space quota, using 513 MB of 512 MB' },
  ].map((reply) => new MongoServerError(reply));

  it.each(refusals)('is an outage with that name, however often it comes (%#)', async (error) => {
    const named = { code: 'unavailable', message: expect.stringMatching(/disk is full\. Free some space/) };
    await expect(reportingOutages(() => Promise.reject(error))).rejects.toMatchObject(named);
    expect(problemOf(error)).toMatchObject({ status: 503, detail: named.message });
    expect(toFailure(error, 1_000).nonRetryable).toBe(false);
  });

  it("is not taken from a sender's words in another error", () => {
    const errmsg = 'E11000 duplicate key error, dup key: { name: "No space left on device" }';
    expect(isOutage(new MongoServerError({ code: 11000, errmsg }))).toBe(false);
  });

  it('stands while MongoDB is away, and is taken back once it has room', async () => {
    const { lines, logger } = logged();
    const free = [1e6, undefined, 1e9];
    const stats = async () => ({ fsTotalSize: 1e10, fsUsedSize: 1e10 - (free.shift() ?? (await Promise.reject())) });
    const watch = new DiskWatch({ stats } as unknown as Db, logger);
    const findings = [];
    while (free.length > 0) findings.push(await watch.lookAtMongoDb().then(() => watch.problem?.split('.')[0]));
    expect(findings).toEqual(["MongoDB's disk is full", "MongoDB's disk is full", undefined]);
    expect(lines).toEqual([expect.stringContaining('disk is full'), 'The disk has room again.']);
  });
});

// Mounting needs root, and Linux.
const canMount = spawnSync('unshare', ['--mount', 'mount', '-t', 'tmpfs', 'tmpfs', '/tmp']).status === 0;

(canMount ? describe : describe.skip)('a data folder on a disk that fills up', () => {
  let disk: string;
  afterAll(() => void execFileSync('umount', ['--lazy', disk]));
  const { folder, start } = useWorkplace();
  const fill = () => expect(() => writeFileSync(join(disk, 'ballast'), Buffer.alloc(41 << 20))).toThrow('ENOSPC');
  const free = () => rmSync(join(disk, 'ballast'));

  beforeAll(() => {
    mkdirSync((disk = join(folder, 'disk')));
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=40m', 'tmpfs', disk]);
  });

  it('is named by health, the log and a start, with the remedy', async () => {
    const { lines, logger } = logged();
    const settings = { ...readSettings(await isolatedEnv()), dataFolder: disk };
    const meshflow = await startServerOnly({ settings, logger });
    const health = async () => {
      await meshflow.platform.disks.lookAtFolder();
      const response = await fetch(`${meshflow.url}/api/health`);
      return { ...(await response.json()), status: response.status };
    };
    try {
      fill();
      expect(await health()).toMatchObject({ status: 503, detail: expect.stringMatching(/folder is full\. Free/) });
      const up = await start(['up', '--data', join(disk, 'data'), '--port', '0']).exited;
      expect(up).toMatchObject({ code: 1, stderr: expect.stringMatching(/disk that holds .* is full\. Free/) });
      free();
      expect((await health()).fullDisk).toBeUndefined();
      expect(lines).toContainEqual(expect.stringMatching(/folder is full\. Free/));
    } finally {
      await meshflow.stop();
    }
  });

  it('is logged when a service dies of it, and the service starts again once there is room', async () => {
    const { lines, logger } = logged();
    const service = { title: 'Store', folder: join(disk, 'store'), command: '/bin/sleep', args: ['100'] };
    const running = await supervise({ ...service, isReady: async () => true }, logger);
    const mark = () => readFileSync(join(service.folder, 'pid'), 'utf8');
    const first = mark();
    try {
      fill();
      process.kill(parseInt(first));
      await until(() => lines.length);
      expect(lines).toEqual([expect.stringMatching(/^Store stopped, since its disk is full\. Free/)]);
      free();
      await until(() => mark() && mark() !== first);
    } finally {
      await running.stop();
    }
  });
});
