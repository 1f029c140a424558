import { mkdtempSync, chmodSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it, jest } from '@jest/globals';
import { packagePath } from '../../src/runtime/package-path.js';
import { hasDovecot } from '../support/dovecot.js';
import { spawnNode } from '../support/process.js';

jest.setTimeout(400_000);

// A run that fails keeps its data. Dovecot's user must be able to enter the folder.
const TMPDIR = mkdtempSync(join(tmpdir(), 'meshflow-'));
chmodSync(TMPDIR, 0o755);
afterAll(() => rmSync(TMPDIR, { recursive: true, force: true }));

/** As one text, so that a failure shows all that the run said. */
async function chaos(flags: string): Promise<string> {
  const args = ['--import', 'tsx', 'chaos/main.ts', ...flags.split(' ')];
  const { code, stdout, stderr } = await spawnNode(args, { cwd: packagePath('.'), env: { TMPDIR } }).exited;
  return `${stderr}${stdout}Exit code: ${code}`;
}

// Both mostly wait for leases and heartbeats to run out, so they wait together.
(hasDovecot ? describe : describe.skip)('the short chaos run', () => {
  it.concurrent('loses and doubles nothing while each kind of process is killed', async () => {
    expect(await chaos('--messages 20 --cases 6 --kills 4')).toMatch(
      /Kills: 5 \(worker 2, server 1, mongodb 1, temporal 1\).*with notices: [1-9].*Exit code: 0$/s,
    );
  });

  it.concurrent('fails with a doubled record when a step is stored apart from its record', async () => {
    expect(await chaos('--messages 1 --cases 0 --kills 0 --no-joint-commit')).toMatch(
      /Lost: 0\nDoubled records: 1 \(Order 1\)\nDoubled replies: 0.*Exit code: 1$/s,
    );
  });
});
