import { describe, expect, it } from '@jest/globals';
import { matchReading, type Post, type ReadingTask } from '../../../src/reading/index.js';
import { bare, FAULT, inbound } from './threads.js';

const FORM = 'S/_Email/1/content/form.pdf';
const FILLED = 'Unit: LFT-204\nHappened: 3 March 2026\nThe doors stayed shut.\nPrinted 11 March 2026';

const read = (post: Post, more: Partial<ReadingTask> = {}) =>
  matchReading({ post, extracts: { Fault: FAULT }, judges: {}, prose: [], asksVeto: false, ...more });
const withFile = (body: string, text: string, isCut = false): Post => ({
  ...bare(inbound(body)),
  documents: [{ path: FORM, name: 'form.pdf', text, isCut }],
});

it('gives each value with its words as they were typed', async () => {
  const { extractions } = await read(bare(inbound('Sadly lft 204 jammed yesterday. It is €1.200.')));
  expect(extractions.Fault).toMatchObject({
    values: { unit: 'LFT-204', failedOn: '2026-03-11', amount: 1200 },
    sources: { unit: { words: 'lft 204' }, failedOn: { words: 'yesterday' }, amount: { words: '€1.200' } },
  });
});

describe('an attachment', () => {
  it('is read, and named beside its words', async () => {
    const { extractions, filesRead } = await read(withFile('See the form.', FILLED));
    expect(filesRead).toEqual([FORM]);
    expect(extractions.Fault).toMatchObject({
      values: { unit: 'LFT-204', failedOn: '2026-03-03', description: expect.stringContaining('doors stayed shut') },
      sources: { failedOn: { words: '3 March 2026', file: FORM } },
      missing: [],
    });
  });

  it.each([
    ['that nothing ties to the field', 'Estimate for LFT-204\n11 March 2026'],
    ['that counts from the unknown day of its writing', 'LFT-204 jammed yesterday.'],
  ])('gives no date %s', async (_, text) => {
    expect((await read(withFile('See the form.', text))).extractions.Fault).toMatchObject({ missing: ['failedOn'] });
  });

  it('does not change a whole report, and counts as unread', async () => {
    const reading = await read(withFile('LFT-300 jammed on 9 March.', FILLED));
    expect(reading).toMatchObject({ extractions: { Fault: { values: { unit: 'LFT-300' } } }, filesRead: [] });
  });

  it('is not read in part', async () => {
    const reading = await read(withFile('See the form.', FILLED, true));
    expect(reading).toMatchObject({ extractions: { Fault: { missing: ['unit', 'failedOn'] } }, filesRead: [] });
  });
});

it("reads a request without the other requests' words", async () => {
  const [own, other] = ['LFT-204 jammed on 3 March.', 'Please paint LFT-300 on 20 March.'];
  const among = { own: { words: [], reason: '' }, others: [{ words: [other], reason: '' }] };
  const { extractions } = await read(bare(inbound(`${own} ${other}`)), { among });
  expect(extractions.Fault).toMatchObject({ values: { unit: 'LFT-204', failedOn: '2026-03-03', description: own } });
});

it('gives a mail that is too long to a person', async () => {
  const { extractions } = await read(bare(inbound('The porter has more to say. '.repeat(1000))));
  expect(extractions.Fault).toEqual({ fault: expect.stringContaining('too long') });
});

it('judges by the examples, and leaves choices open', async () => {
  const words = 'Two people are trapped in the lift.';
  const { judgements } = await read(bare(inbound(`It is LFT-204. ${words}`)), {
    judges: {
      trapped: { ask: 'Is anyone trapped?', examples: ['People are trapped inside the lift.'] },
      smoke: { ask: 'Is there a fire?', examples: ['Smoke comes out of the shaft.'] },
      plain: { ask: 'Is it urgent?' },
      side: { ask: 'Which side?', choices: ['north', 'south'] },
    },
  });
  expect(judgements).toEqual({
    trapped: { value: true, words },
    smoke: { value: false },
    plain: { value: false },
    side: {},
  });
});
