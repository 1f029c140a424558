import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { newRecord } from '../../src/runs/run-record.js';
import { restoreWarnings } from '../../src/runs/restored.js';
import { backUp, restore, restoredAtOf } from '../../src/runtime/backup.js';
import { claimFolder } from '../../src/runtime/claim-folder.js';
import { runProgram } from '../../src/runtime/processes.js';
import { openShop, type Shop } from '../review/shop.js';
import { rawMail } from '../support/work.js';

const root = mkdtempSync(join(tmpdir(), 'meshflow-'));
const at = (path: string) => join(root, path);
afterAll(() => rmSync(root, { recursive: true }));

const KEPT = ['admin-token', 'mongodb/data/journal/log.1', 'mongodb/password', 'temporal/data/temporal.db'];
const PASSING = ['server.json', 'mongodb/log', 'mongodb/port', 'temporal/ui-port-home'];
const filesIn = (folder: string) =>
  (readdirSync(at(folder), { recursive: true }) as string[]).filter((file) =>
    statSync(at(`${folder}/${file}`)).isFile(),
  );

describe('a backup', () => {
  beforeAll(async () => {
    for (const file of [...KEPT, ...PASSING]) {
      mkdirSync(dirname(at(`data/${file}`)), { recursive: true });
      writeFileSync(at(`data/${file}`), file === 'server.json' ? '{"pid":1}' : randomBytes(50_000));
    }
    await backUp(at('data'), at('safe/monday.tgz'));
  });

  it('restores every byte of the data, for its owner alone', async () => {
    await restore(at('safe/monday.tgz'), at('new/place'));
    expect(filesIn('new/place').sort()).toEqual([...KEPT, 'restored-at'].sort());
    for (const file of KEPT)
      expect(readFileSync(at(`new/place/${file}`)).equals(readFileSync(at(`data/${file}`)))).toBe(true);
    expect(['safe/monday.tgz', 'new/place'].map((path) => statSync(at(path)).mode & 0o077)).toEqual([0, 0]);
  });

  it('counts as restored from its first start on', async () => {
    await restore(at('safe/monday.tgz'), at('dated'));
    const before = new Date();
    const first = await restoredAtOf(at('dated'));
    expect(first! >= before).toBe(true);
    expect([await restoredAtOf(at('dated')), await restoredAtOf(at('data'))]).toEqual([first, undefined]);
  });

  it('is refused while Meshflow runs on the folder', async () => {
    const claim = await claimFolder(at('data'));
    await expect(backUp(at('data'), at('busy.tgz'))).rejects.toThrow(/is running on .* Stop it/);
    await claim.stop();
  });

  it.each([
    ['over a file', 'data', 'safe/monday.tgz', /exists/],
    ['into the folder itself', 'data', 'data/own.tgz', /inside the data folder/],
    ['of another folder', 'safe', 'other.tgz', /holds no embedded MongoDB/],
  ])('is refused %s', (_, folder, file, message) => expect(backUp(at(folder), at(file))).rejects.toThrow(message));

  it('is not restored over data', () =>
    expect(restore(at('safe/monday.tgz'), at('data'))).rejects.toThrow(/not empty/));

  it('leaves no folder if it is cut off, damaged or no backup', async () => {
    const whole = readFileSync(at('safe/monday.tgz'));
    const flipped = Buffer.from(whole);
    flipped[70_000]! ^= 1;
    const bad = { half: whole.subarray(0, 120_000), end: whole.subarray(0, -4), flipped, text: 'Hello', empty: '' };
    for (const [name, bytes] of Object.entries(bad)) writeFileSync(at(name), bytes);
    await runProgram('tar', ['-czf', 'foreign', 'text'], { cwd: root });
    for (const name of [...Object.keys(bad), 'foreign']) {
      await expect(restore(at(name), at(`broken/${name}`))).rejects.toThrow(/cannot be unpacked|holds no data folder/);
    }
    expect(readdirSync(at('broken'))).toEqual([]);
  });
});

describe('after a restore', () => {
  const restoredAt = new Date(Date.now() - 60_000);
  let shop: Shop;
  beforeAll(async () => void (shop = await openShop({ settings: { MESHFLOW_RESTORED_AT: restoredAt.toISOString() } })));
  afterAll(() => shop.stop());

  it('a mailbox that sends has older mail reviewed, and answers newer mail', async () => {
    const mailbox = await shop.addMailbox({ replies: 'send' });
    const [early, late] = [shop.customer(mailbox), shop.customer(mailbox)];
    const older = await early.write('I order 5 bolts.');
    expect([older.review, early.received()]).toEqual(['open', []]);
    expect((await shop.card(older)).warnings).toEqual([expect.stringContaining('older than the last restore')]);

    const newer = rawMail({ from: late.from, body: 'I order 7 bolts.' });
    await shop.postRaw(newer.replace(/^Date: .*/m, `Date: ${new Date().toUTCString()}`), 60, mailbox);
    expect(late.received()).toEqual([expect.stringContaining('7 bolts')]);
  });

  it.each([
    ['mail', -1, 1],
    ['event', 14, 1],
    ['event', 16, 0],
  ] as const)('a run of the kind %s that is made %d minutes after it has %d warnings', async (kind, minutes, count) => {
    const createdAt = new Date(restoredAt.getTime() + minutes * 60_000);
    const given = { _id: 'run', title: 'Work', home: 'Shop', caller: { userId: 'admin' }, order: 1, engine: 'any' };
    const run = newRecord({ ...given, kind, createdAt });
    expect(await restoreWarnings({ store: shop.platform.store, restoredAt }, run)).toHaveLength(count);
  });
});
