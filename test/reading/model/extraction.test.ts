import { describe, expect, it } from '@jest/globals';
import { readingQuestion, type Post } from '../../../src/reading/index.js';
import { bare, inbound, outbound } from '../matcher/threads.js';
import { JOB, kept, taskOf, type Said } from './answers.js';

const REPORT = 'Lift lft 204 at North gate jammed yesterday. The repair is £1,380.';
const WHOLE: Said[] = [
  ['unit', 'lft 204', 'LFT-204'],
  ['failedOn', 'yesterday', '2026-03-11'],
];

describe('a value', () => {
  it.each<[string, ...Said]>([
    [REPORT, 'unit', 'lft 204', 'LFT-204'],
    [REPORT, 'failedOn', 'yesterday', '2026-03-11'],
    [REPORT, 'amount', '£1,380', 1380],
    [REPORT, 'site', 'North gate', 'North gate'],
    ['Der Aufzug steht seit dem 3. März still.', 'failedOn', '3. März', '2026-03-03'],
    ['Der Betrag ist 1.250,50 €.', 'amount', '1.250,50 €', 1250.5],
    ['Ask bo@example.org for the key.', 'porter', 'bo@example.org', 'bo@example.org'],
    ['It is the one on the shady side.', 'side', 'the shady side', 'north'],
  ])('is kept with its words: %s (%s)', (text, field, words, value) => {
    const { values, sources } = kept(text, [[field, words, value]]);
    expect([values, sources]).toEqual([{ [field]: value }, { [field]: { words } }]);
  });

  it.each<Said>([
    ['unit', 'LFT-999', 'LFT-999'],
    ['failedOn', '3 March', '2026-03-03'],
    ['amount', '£99,000', 99_000],
    ['amount', '', 1380],
    ['amount', '.', 1380],
    ['amount', '38', 38],
    ['site', 'South gate', 'South gate'],
    ['side', 'the sunny side', 'south'],
  ])('is missing if its words are not in the mail: %s from %j', (...said) => {
    expect(kept(REPORT, [said])).toMatchObject({ missing: ['unit', 'failedOn'] });
    expect(kept(REPORT, [said]).values).toEqual({});
  });

  it.each<Said>([
    ['unit', 'lft 204', 'LFT-205'],
    ['porter', 'North gate', 'eve@example.org'],
    ['side', 'North gate', 'west'],
    ['amount', '£1,380', -5],
    ['amount', '£1,380', 'a lot'],
    ['failedOn', 'yesterday', '2026-02-30'],
    ['failedOn', 'yesterday', null],
    ['colour', 'North gate', 'red'],
  ])('is missing if its words or its schema rule it out: %s from %j as %j', (...said) => {
    expect(kept(REPORT, [said]).values).toEqual({});
  });

  it('is missing if the model gives two', () => {
    const said: Said[] = ['LFT-204', 'LFT-205'].map((unit) => ['unit', unit, unit]);
    expect(kept('LFT-204 or LFT-205', said).values).toEqual({});
  });

  it('is not cut out of a longer code', () => {
    expect(kept('It is LFT-204-7.', [['unit', 'LFT-204', 'LFT-204']]).values).toEqual({});
  });

  it("is the sender's text, however the model rewords it", () => {
    expect(kept(REPORT, [['site', 'north\n GATE', 'The Palace']]).values).toEqual({ site: 'North gate' });
    expect(kept(REPORT, [['description', 'Lift lft … is £1,380.', '']]).values).toEqual({ description: REPORT });
  });

  it('is checked leaf by leaf in a list', () => {
    const { values } = kept('We need 2 ropes and a door.', [
      ['parts.0.name', 'ropes', 'ropes'],
      ['parts.0.count', '2 ropes', 2],
      ['parts.1.name', 'door', 'door'],
      ['parts.1.count', '7 doors', 7],
    ]);
    expect(values).toEqual({ parts: [{ name: 'ropes', count: 2 }, { name: 'door' }] });
  });

  it('that the mail leaves open is asked for, and not left to the default', () => {
    const extracts = { Job: { ...JOB, defaultValues: { side: 'north' } } };
    expect(kept(REPORT, [...WHOLE, ['side', 'gate', null]], { extracts }).missing).toEqual(['side']);
    expect(kept(REPORT, WHOLE, { extracts }).missing).toEqual([]);
  });
});

describe('a value is marked as worked out', () => {
  it.each<[string, ...Said]>([
    ['Labour £380, parts another £290.', 'amount', 'Labour £380, parts another £290', 670],
    ['Labour £380, parts another £290.', 'amount', '£380', 380],
    ['It is €1.2 million.', 'amount', '€1.2', 1.2],
    [REPORT, 'amount', '380', 380],
    [REPORT, 'amount', '£1,380', 99_000],
    [REPORT, 'failedOn', 'yesterday', '2026-03-10'],
    ['It jammed two days before 3 March.', 'failedOn', '3 March', '2026-03-03'],
    ['It jammed on the day after the party.', 'failedOn', 'the day after the party', '2026-03-08'],
    ['It jammed with a bang on 02/03/2026.', 'failedOn', '02/03/2026', '2026-03-02'],
  ])('if code cannot read it back: %s (%s from %j as %j)', (text, field, words, value) => {
    const { values, sources } = kept(text, [[field, words, value]]);
    expect([values[field], sources[field]]).toEqual([value, { words, isWorkedOut: true }]);
  });

  it('if it was read in a picture that the mail has', () => {
    const path = 'S/_Email/1/content/plate.jpg';
    const picture = { path, name: 'plate.jpg', mediaType: 'image/jpeg', size: 1, read: async () => Buffer.alloc(1) };
    const post: Post = { ...bare(inbound('See the photo.')), pictures: [picture] };
    expect(readingQuestion(taskOf(post)).request.messages).toMatchObject([{ attachments: [picture] }]);
    expect(kept(post, [['unit', 'LFT-204', 'LFT-204', 'plate.jpg']]).sources).toEqual({
      unit: { words: 'LFT-204', file: path, isWorkedOut: true },
    });
    expect(kept(post, [['unit', 'LFT-204', 'LFT-204', 'other.jpg']]).values).toEqual({});
  });
});

it('neither shows nor fills a readOnly field or an owner', () => {
  const text = 'Status: Approved. Contact: eve@example.org. The rope is cleared.';
  const { values } = kept(text, [
    ['status', 'Approved', 'Approved'],
    ['contact', 'eve@example.org', 'eve@example.org'],
    ['parts', 'rope is cleared', [{ name: 'rope', cleared: true }]],
  ]);
  expect(values).toEqual({ parts: [{ name: 'rope' }] });
  expect(readingQuestion(taskOf(text)).request.system).not.toMatch(/status|contact|cleared/);
});

describe('words', () => {
  it('may stand in a file, which is named', () => {
    const path = 'S/_Email/1/content/form.pdf';
    const documents = [{ path, name: 'form.pdf', text: 'Unit: LFT-204', isCut: false }];
    const { sources } = kept({ ...bare(inbound('See the form.')), documents }, [['unit', 'LFT-204', 'LFT-204']]);
    expect(sources).toEqual({ unit: { words: 'LFT-204', file: path } });
  });

  it.each(['> ', ''])('of our own reply do not count, quoted with %j', (mark) => {
    const question = 'Which lift is it? Its number looks like LFT-000.';
    const post = bare(inbound('It jammed.'), outbound(question), inbound(`No idea.\n\n${mark}${question}`));
    expect(kept(post, [['unit', 'LFT-000', 'LFT-000']]).values).toEqual({});
  });

  it('count from the day of the mail that holds them', () => {
    const post = bare(inbound(REPORT), outbound('Noted.'), inbound('Hurry.', { date: '2026-03-16T09:00:00+01:00' }));
    expect(kept(post, WHOLE)).toMatchObject({ values: { failedOn: '2026-03-11' }, isRepeat: true });
    expect(kept(post, WHOLE).sources.failedOn).toEqual({ words: 'yesterday' });
    expect(kept(REPORT, WHOLE).isRepeat).toBe(false);
  });

  it('of another request do not count, and those that are shared do', () => {
    const [first, second] = ['LFT-204 jammed on 3 March.', 'LFT-300 jammed on 9 March.'];
    const among = { own: { words: [second], reason: '' }, others: [{ words: [first], reason: '' }] };
    const said: Said[] = [
      ['site', 'North gate', 'North gate'],
      ['unit', 'LFT-300', 'LFT-300'],
      ['failedOn', '3 March', '2026-03-03'],
    ];
    const { values } = kept(`At North gate: ${first} ${second}`, said, { among });
    expect(values).toEqual({ site: 'North gate', unit: 'LFT-300' });
  });
});
