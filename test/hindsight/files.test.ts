import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { mayChange } from '../../src/hindsight/reach.js';
import type { RunRecord } from '../../src/runs/run-record.js';
import type { Run } from '../../src/runs/run-schema.js';
import { resultsOf, say, use } from '../support/anthropic.js';
import { spawnMeshflow } from '../support/process.js';
import { startScripted, type Scripted } from '../support/scripted.js';

let it: Scripted;
beforeAll(async () => void (it = await startScripted()));
afterAll(() => it.stop());

const MEGABYTE = 1024 * 1024;
const base64 = (text: string | Buffer) => Buffer.from(text).toString('base64');
const fileAt = (path: string, name = 'terms.txt') => `/api/content/${path}/content/${name}`;
const upload = (path: string, body: string) => it.json(fileAt(path), { method: 'PUT', body });
const textOf = async (path: string) => (await it.api(fileAt(path))).text();
const draft = (path: string, text: string | Buffer, name = 'terms.txt') => ({
  path,
  files: [{ name, base64Content: base64(text) }],
});
const rehearse = (...edits: object[]) => it.json('/api/rehearsals?wait=100', { json: { edits } });
const collection = (name: string) => it.platform.connections.db.collection<{ _id: string }>(name);

async function handbook(path: string, nodeType = 'Markdown'): Promise<string> {
  await it.put(path, { name: 'Handbook', nodeType });
  await upload(path, '14 days');
  return path;
}

/** A mail whose reply is the text of the file. */
function ask(path: string): Promise<Run> {
  const body = it.script(
    use('Get', { path: `@/${path}/content/terms.txt` }),
    (request) => use('Reply', { body: resultsOf(request)[0]!.match(/\d+ days/)?.[0] ?? 'Unknown' }),
    say('Answered.'),
  );
  return it.post({ from: 'ann@example.com', body });
}

const answersIn = ({ changed }: { changed: { runId: string; differences: { before: string; after: string }[] }[] }) =>
  changed.map(({ runId, differences }) => [runId, ...differences.map(({ before, after }) => `${before} > ${after}`)]);

describe('a draft of a file', () => {
  test.each([
    ['a page', 'Insurance/Handbook', 'Markdown'],
    ['a space', 'Insurance', 'Space'],
  ])('on %s shows which answers would change, and saves nothing', async (_, path, nodeType) => {
    if (nodeType === 'Space') await upload(path, '14 days');
    else await handbook(path);
    const run = await ask(path);
    const report = await rehearse(draft(path, '30 days'));
    expect([answersIn(report), report.notComparable]).toEqual([[[run.id, '14 days > 30 days']], []]);
    const renamed = await rehearse({ ...draft(path, '30 days', 'terms-2.txt'), removeFiles: ['terms.txt'] });
    expect(answersIn(renamed)).toEqual([[run.id, '14 days > Unknown']]);
    expect(await textOf(path)).toBe('14 days');
  });

  test('of 20 MB is stored once, outside the plan, and let go at the end', async () => {
    const path = await handbook('Insurance/Large');
    await Promise.all([ask(path), ask(path)]);
    const edits = [draft(path, Buffer.alloc(20 * MEGABYTE, 1), 'large.bin')];
    const stored = () => collection('blobs.files').countDocuments({ length: 20 * MEGABYTE });
    await it.json('/api/rehearsals', { json: { edits, estimateOnly: true } });
    expect(await stored()).toBe(0);
    const report = await rehearse(...edits);
    expect([report.status, report.notComparable, await stored()]).toEqual(['done', [], 1]);
    expect(JSON.stringify(await collection('jobs').findOne({ _id: report.id })).length).toBeLessThan(5_000);
    expect(await collection('looseBlobs').countDocuments({ since: { $gt: new Date() } })).toBe(0);
  });

  test.each([
    ['an edit of nothing', {}, 400, '`fields`, `files` or `removeFiles`'],
    ['bad base64', { files: [{ name: 'a.txt', base64Content: '%%' }] }, 400, 'a.txt is not valid base64'],
    ['a bad name', { files: [{ name: '../a', base64Content: '' }] }, 400, "A file's name"],
    ['a blob', { files: [{ name: 'a', base64Content: '', blobId: 'b' }] }, 400, 'blobId'],
    ['a name twice', { files: [{ name: 'a', base64Content: '' }], removeFiles: ['A'] }, 400, 'twice'],
    ['an unknown file', { removeFiles: ['nothing.txt'] }, 404, 'no file nothing.txt'],
    ['33 MB', { files: [{ name: 'a', base64Content: 'A'.repeat(44 * MEGABYTE) }] }, 413, '32 MB in all'],
  ])('is refused for %s', async (_, edit, status, words) => {
    const response = await it.api('/api/rehearsals', { json: { edits: [{ path: 'Insurance', ...edit }] } });
    expect([response.status, (await response.json()).detail]).toEqual([status, expect.stringContaining(words)]);
  });

  test('reaches a run that searched at or above its node, as does a page', async () => {
    await it.put('Library', { name: 'Library', nodeType: 'Space' });
    const path = await handbook('Library/Guides/Terms');
    const { id } = await ask('Insurance/Nothing');
    async function reached(searched: string, edit: object): Promise<number> {
      await collection('runs').updateOne({ _id: id }, { $set: { searched: [searched] } });
      return (await it.json('/api/rehearsals', { json: { edits: [edit], estimateOnly: true } })).planned;
    }
    const added = draft(path, 'New', 'new.txt');
    for (const key of ['', 'library', 'library/guides/terms']) expect(await reached(key, added)).toBe(1);
    expect(await reached('library/guide', added)).toBe(0);
    expect(await reached('library', { path, fields: { content: { content: 'New' } } })).toBe(1);

    const drafts = [{ path, fields: {}, actsWhenRead: true, isSearchable: true, formerPaths: [] }];
    const differs = (key: string) => mayChange(drafts, [{ read: [], searched: [key] } as unknown as RunRecord]);
    expect([differs('library/guides'), differs('insurance')]).toEqual([true, false]);
  });

  test('is what `meshflow rehearse` makes of a changed file in a folder', async () => {
    const path = await handbook('Insurance/Exported');
    await ask(path);
    const dir = await mkdtemp(join(tmpdir(), 'meshflow-files-'));
    const cli = (...args: string[]) =>
      spawnMeshflow(args, { env: { MESHFLOW_URL: it.url, MESHFLOW_TOKEN: it.token } }).exited;
    await cli('export', path, dir);
    expect((await cli('rehearse', dir)).stdout).toContain('No rule or file');
    await writeFile(join(dir, path, '.files/terms.txt'), '30 days');
    expect(await cli('rehearse', dir, '--fail-on-change')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('"14 days" -> "30 days"'),
    });
    for (let round = 0; round < 2; round++) await cli('import', dir);
    expect([(await it.node(path)).version, await textOf(path)]).toEqual([2, '30 days']);
    await rm(dir, { recursive: true });
  });
});

describe('a replaced file', () => {
  test('parts the runs for a recall, and is named by why', async () => {
    const path = await handbook('Insurance/Recalled');
    const first = await ask(path);
    await upload(path, '30 days');
    const second = await ask(path);
    const recalled = async (version: number) =>
      (await it.json('/api/recalls', { json: { path, version } })).runs.map(({ runId }: { runId: string }) => runId);
    expect([await recalled(1), await recalled(2)]).toEqual([[first.id], [second.id]]);
    expect((await it.json(`/api/why/${path}`)).text).toContain('Version 2: admin replaced terms.txt on');
  });

  /** A page that has had three editions, and an agent that can go back to one. */
  async function editions(path: string): Promise<string> {
    const content = { instructions: 'You restore.', plugins: ['Version'] };
    await it.put('Agent/Archivist', { name: 'Archivist', nodeType: 'Agent', content });
    await handbook(path);
    for (const text of ['20 days', '30 days']) await upload(path, text);
    return path;
  }
  const restoring = (path: string, version: number) =>
    it.start({
      agentName: 'Archivist',
      task: it.script(use('RestoreVersion', { path: `@/${path}`, version }), say('Done.')),
    });
  const undo = async ({ id }: Run) => (await it.act(id, 'undo')).undone;

  test('comes back when the runs that replaced it are undone', async () => {
    const path = await editions('Insurance/Undone');
    const runs = [await restoring(path, 1), await restoring(path, 2)];
    expect(await textOf(path)).toBe('20 days');
    for (const run of runs.reverse()) expect(await undo(run)).toMatchObject({ reverted: [path], leftAlone: [] });
    expect(await textOf(path)).toBe('30 days');
  });

  test('stays if a person has replaced it since the run', async () => {
    const path = await editions('Insurance/Kept');
    const run = await restoring(path, 1);
    await upload(path, '60 days');
    expect((await undo(run))?.leftAlone).toEqual([{ path, reason: expect.stringContaining('terms.txt') }]);
    expect(await textOf(path)).toBe('60 days');
  });
});
