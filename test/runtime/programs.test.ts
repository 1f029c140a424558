import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { create } from 'tar';
import { findProgram } from '../../src/runtime/programs/find-program.js';
import type { Program } from '../../src/runtime/programs/program.js';
import type { Environment } from '../../src/runtime/settings.js';
import { serve } from '../support/http-server.js';

describe('finding a program', () => {
  let folder: string;
  let makers: Awaited<ReturnType<typeof serve>>;
  let published: Record<string, Buffer | string>;
  let downloads: number;
  let reported: string[];

  const program: Program = {
    title: 'Greeter',
    command: 'greeter',
    setting: 'GREETER_PATH',
    condaPackage: 'greeter=1',
    download: () => ({ archiveUrl: `${makers.url}/greeter.tgz`, checksumsUrl: `${makers.url}/sums` }),
  };

  function script(path: string, body: string): string {
    const file = join(folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    return file;
  }

  function find(env: Environment = {}): Promise<string> {
    const base = { PATH: join(folder, 'path'), XDG_CACHE_HOME: join(folder, 'cache') };
    return findProgram(program, { env: { ...base, ...env }, report: (line) => reported.push(line) });
  }

  const greetingOf = (file: string) => execFileSync(file, { encoding: 'utf8' }).trim();

  beforeEach(async () => {
    folder = mkdtempSync(join(tmpdir(), 'meshflow-'));
    script('greeter-1.0/bin/greeter', 'echo downloaded');
    await create({ file: join(folder, 'greeter.tgz'), cwd: folder, gzip: true }, ['greeter-1.0']);
    const archive = readFileSync(join(folder, 'greeter.tgz'));
    const sum = createHash('sha256').update(archive).digest('hex');
    published = { '/greeter.tgz': archive, '/sums': `${'0'.repeat(64)}  other.tgz\n${sum}  greeter.tgz\n` };
    [downloads, reported] = [0, []];
    makers = await serve(async ({ url = '' }, response) => {
      if (url.endsWith('.tgz')) downloads++;
      response.writeHead(url in published ? 200 : 404).end(published[url]);
    });
  });

  afterEach(async () => {
    await makers.close();
    rmSync(folder, { recursive: true });
  });

  it('prefers its setting, then PATH, and installs nothing', async () => {
    const [named, onPath] = [script('named', 'echo named'), script('path/greeter', 'echo path')];
    expect([await find({ GREETER_PATH: named }), await find(), downloads]).toEqual([named, onPath, 0]);
  });

  it('refuses a setting that names no program', async () => {
    await expect(find({ GREETER_PATH: join(folder, 'missing') })).rejects.toThrow('GREETER_PATH names');
  });

  it('downloads once, with a progress line, however many starts need it at the same time', async () => {
    const files = await Promise.all([find(), find(), find()]);
    expect([...files, await find()].map(greetingOf)).toEqual(Array(4).fill('downloaded'));
    expect(downloads).toBe(1);
    expect(reported).toContainEqual(expect.stringContaining('Installing Greeter'));
  });

  it('keeps nothing of a download that does not match its checksum, and says what to do', async () => {
    published['/greeter.tgz'] = 'something else';
    await expect(find()).rejects.toThrow(/Install it yourself.*docker-compose.*does not match/s);
    expect(existsSync(join(folder, 'cache/meshflow/greeter'))).toBe(false);
  });

  it('downloads nothing that has no published checksum', async () => {
    published['/sums'] = '';
    await expect(find()).rejects.toThrow('has no checksum for greeter.tgz');
    expect(downloads).toBe(0);
  });

  it('does not trust an installation that was cut short', async () => {
    script('cache/meshflow/greeter/bin/greeter', 'echo half');
    expect(greetingOf(await find())).toBe('downloaded');
  });

  it('asks micromamba first, for conda-forge alone, and downloads if that fails', async () => {
    script('path/micromamba', `echo "$@" > ${folder}/asked; exit 1`);
    expect(greetingOf(await find())).toBe('downloaded');
    expect(readFileSync(join(folder, 'asked'), 'utf8')).toMatch(
      /--override-channels --channel conda-forge .*greeter=1/,
    );
  });
});
