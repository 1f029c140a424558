import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from '@jest/globals';

const scratch = mkdtempSync(join(tmpdir(), 'meshflow-folders-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** A new data folder with these files. Objects are written as JSON, and `../content/…` lands beside it. */
export function folderWith(files: Record<string, string | Buffer | object> = {}): string {
  const dir = join(mkdtempSync(join(scratch, 'case-')), 'Data');
  mkdirSync(dir);
  for (const [name, data] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), typeof data === 'string' || Buffer.isBuffer(data) ? data : JSON.stringify(data));
  }
  return dir;
}
