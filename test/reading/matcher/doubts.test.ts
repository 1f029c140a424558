import { describe, expect, it } from '@jest/globals';
import type { TypeContent } from '../../../src/mesh/node-type.js';
import { matchRequests, type SortingTask } from '../../../src/reading/index.js';
import { extract } from '../../../src/reading/matcher/extract/index.js';
import { lettersOf } from '../../../src/reading/matcher/text/letters.js';
import { bare, inbound, outbound } from './threads.js';

const purposes = [
  {
    id: 'reserve',
    description: 'A guest wants a table.',
    examples: [
      'I would like to reserve a table on the Terrace for 4 people.',
      'Please book us a table for dinner.',
      'Wir möchten einen Tisch reservieren.',
      'Je voudrais réserver une table.',
      'Quiero reservar una mesa.',
    ],
  },
  {
    id: 'cancel',
    description: 'A guest cancels a table.',
    examples: [
      'Please cancel our table.',
      'We have no babysitter, so I need to cancel.',
      'Bitte stornieren Sie den Tisch.',
      "Merci d'annuler notre table.",
      'Quiero cancelar la mesa.',
    ],
  },
  {
    id: 'question',
    description: 'A question about the menu or the house.',
    examples: ['Do you have vegan dishes?', 'When does the kitchen close?', 'What does the menu cost?'],
  },
];
const TABLE = 'I would like to reserve a table for 6 people.';

async function doubtsOn(text: string, more: Partial<SortingTask> = {}): Promise<string> {
  const [first] = await matchRequests({ purposes, post: bare(inbound(text)), ...more });
  expect(first?.purpose).toBeDefined();
  return first?.doubts?.join(' ') ?? '';
}

describe('the purpose', () => {
  it.each([
    ['If I were to cancel the table, is there a fee?', 'only supposed'],
    ['We might have to cancel.', 'only supposed'],
    ['Falls wir den Tisch stornieren müssen, melden wir uns.', 'only supposed'],
    ['Si nous devions annuler la table, je vous appelle.', 'only supposed'],
    ['Si tenemos que cancelar la mesa, les llamo.', 'only supposed'],
    ['Please do not cancel our table.', 'denied: "Please do not cancel our table."'],
    ['Bitte den Tisch nicht stornieren.', 'denied'],
    ['No quiero cancelar la mesa.', 'denied'],
    ['Who painted the mural above the Terrace?', 'the examples'],
    ['Graag wil ik morgen een tafel reserveren voor zes personen op het Terrace.', 'Dutch'],
  ])('is in doubt for %j', async (text, reason) => expect(await doubtsOn(text)).toContain(reason));

  it.each([
    TABLE,
    `${TABLE} We do not eat fish.`,
    `${TABLE} If it rains we will sit inside.`,
    'We cannot come. Please cancel our table.',
    'If we bring a friend, what does the menu cost?',
  ])('is not for %j', async (text) => expect(await doubtsOn(text)).toBe(''));

  it('is in doubt for bulk mail that advertises', async () => {
    expect(await doubtsOn('Reserve a table for dinner and get 30% off!', { bulk: 'list mail' })).toContain('list mail');
    expect(await doubtsOn(TABLE, { bulk: 'list mail' })).toBe('');
  });

  it('is none for bulk mail that advertises and matches weakly', async () => {
    const post = bare(inbound('Table linen, 30% off. Book a visit from our rep.'));
    expect((await matchRequests({ purposes, post }))[0]?.purpose).toBeDefined();
    expect((await matchRequests({ purposes, post, bulk: 'list mail' }))[0]?.purpose).toBeUndefined();
  });

  it('is not in doubt for a short answer to our question', async () => {
    const post = bare(inbound(TABLE), outbound('On which day?'), inbound('On 4 April.'));
    expect(await doubtsOn('', { post, earlier: { purpose: 'reserve', wroteRecords: false } })).toBe('');
  });
});

describe('a question beside the request', () => {
  it.each(['Is there a car park?', 'Could you tell me where the nearest station is?', 'Gibt es einen Aufzug?'])(
    'is quoted: %s',
    async (question) => expect(await doubtsOn(`${TABLE} ${question}`)).toContain(`"${question}"`),
  );

  it.each(['Could you confirm?', 'Is that possible?', 'Geht das?', 'Can we book the Terrace?', 'How are you?'])(
    'is none: %s',
    async (question) => expect(await doubtsOn(`${TABLE} ${question}`)).toBe(''),
  );
});

describe('a value', () => {
  const properties = {
    day: { type: 'string', format: 'date' },
    seats: { type: 'integer', aliases: ['people', 'adults', 'Personen', 'personnes', 'personas'] },
    crates: { type: 'integer' },
  };
  const read = (text: string, more = {}) => {
    const type: TypeContent = { schema: { type: 'object', properties: { ...properties, ...more } } };
    return extract(type, lettersOf([inbound(text)])).values;
  };

  it.each([
    'We are 6 people plus 2 children.',
    'We are 2 kids and 6 adults.',
    'We are 6 people + 2.',
    'We are 6 people and a baby.',
    'We are 6 people. We also bring two children.',
    'Wir sind 6 Personen und 2 Kinder.',
    'Nous sommes 6 personnes et 2 enfants.',
    'Somos 6 personas más 2 niños.',
    'Send 6 crates and another 2 for the bar.',
  ])('is missing if it is one part of a count: %s', (text) => expect(read(text)).toEqual({}));

  it.each([
    'We are 6 people, including 2 children.',
    'A table for 6 people and 2 hours.',
    'We are 6 people and need 2 crates.',
    'For 6 people and 2 crates.',
  ])('is the whole count: %s', (text) => expect(read(text).seats).toBe(6));

  it('is whole if the other part has a field of its own', () => {
    expect(read('6 adults plus 2 children.', { children: { type: 'integer' } })).toEqual({ seats: 6, children: 2 });
  });

  it.each([
    ['No reply so far, not even a note: we need a table on 4 April 2026.', '2026-04-04'],
    ['Ich weiß nicht ob es ankam: wir kommen am 4. April 2026.', '2026-04-04'],
    ['Not possible: 4 April 2026.', undefined],
    ['One more thing: we cannot come on 4 April 2026.', undefined],
  ])('is denied across a colon only if no statement follows it: %s', (text, day) => expect(read(text).day).toBe(day));
});
