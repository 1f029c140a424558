import { Readable } from 'node:stream';
import { describe, expect, it } from '@jest/globals';
import type { Mesh } from '../../src/mesh/mesh.js';
import { formOf } from '../../src/reading/form.js';
import { matchReading, postOf, readingQuestion, type Post } from '../../src/reading/index.js';
import { inbound } from './matcher/threads.js';
import { kept, taskOf, type Said } from './model/answers.js';

const PATH = 'S/_Email/1/content/fault.csv';
const FORM = 'Unit,Failed on,Amount\nLFT-204,2026-03-03,9\n';
const VALUES = { unit: 'LFT-204', failedOn: '2026-03-03', amount: 9 };
const SAID = Object.entries(VALUES).map(([field, value]): Said => [field, String(value), value]);

function postWith(csv: string): Promise<Post> {
  const file = { path: PATH, name: 'fault.csv', mediaType: 'text/csv', size: Buffer.byteLength(csv) };
  const mesh = { file: () => Promise.resolve({ ...file, open: () => Readable.from([Buffer.from(csv)]) }) };
  return postOf(mesh as unknown as Mesh, [inbound('See the form.', { attachments: [file] })]);
}

function readByModel(post: Post, said: Said[]): string[] | undefined {
  const values = said.map(([field, words, value]) => ({ record: 'Job', field, words, value }));
  return readingQuestion(taskOf(post)).read(JSON.stringify({ values }))?.filesRead;
}

describe('a table of one row', () => {
  it.each([FORM, FORM.replaceAll(',', ';')])('is read by the word matcher: %j', async (csv) => {
    const reading = await matchReading(taskOf(await postWith(csv)));
    expect(reading).toMatchObject({ extractions: { Job: { values: VALUES } }, filesRead: [PATH] });
  });

  it("bears out a model's values as they stand", async () => {
    const post = await postWith(FORM);
    expect(kept(post, SAID).sources).toEqual(
      Object.fromEntries(SAID.map(([field, words]) => [field, { words, file: PATH }])),
    );
    expect(readByModel(post, SAID)).toEqual([PATH]);
  });

  it('is not read if it gave no value', async () => {
    const post = await postWith('Colour,Size\nRed,Large');
    expect([(await matchReading(taskOf(post))).filesRead, readByModel(post, [])]).toEqual([[], []]);
  });

  it('may be a sheet of a workbook', () => {
    expect(formOf('## Fault\n\n| Unit | Site |\n| --- | --- |\n| LFT-204 | A \\| B |')).toBe(
      '## Fault\nUnit: LFT-204\nSite: A | B',
    );
  });
});

it.each([`${FORM}LFT-205,2026-03-04,7`, 'LFT-204,2026-03-03,9\nLFT-205,2026-03-04,7'])(
  'a list is not read by taking one of its rows: %j',
  async (csv) => {
    const post = await postWith(csv);
    expect([(await matchReading(taskOf(post))).filesRead, readByModel(post, SAID)]).toEqual([[], []]);
  },
);
