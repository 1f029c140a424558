import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import type { ThreadMail } from '../../src/providers/model.js';
import { anonymousSentences, personalIn } from '../../src/reading/anonymous/index.js';
import { describeShared, sharedPath } from '../support/shared.js';

const mail = (body: string, more: Partial<ThreadMail> = {}): ThreadMail => ({
  path: 'Shop/_Email/1',
  direction: 'Inbound',
  from: 'a1@post.example',
  body,
  ...more,
});
const said = (body: string, more = {}, values: string[] = []) => anonymousSentences([mail(body, more)], values);

describe('anonymousSentences', () => {
  test.each([
    ['Can I use Apple Pay at an ATM in the EU?', 'Can I use Apple Pay at an ATM in the EU?'],
    ['I paid in USD in France on Monday.', 'I paid in USD in France on Monday.'],
    ['hi its john smith from 12 baker street and my boiler is broken', 'hi its … from … and my boiler is broken'],
    ['my neighbour tariq oyelaran saw the leak', 'my neighbour … saw the leak'],
    ['MY NEIGHBOUR JANET KOWALCZYK AT 4 MILL LANE HAS A LEAK', 'MY NEIGHBOUR … AT … HAS A LEAK'],
    ['store a bike for her fiance will smith over winter', 'store a bike for her fiance … over winter'],
    ['my mum rose had a fall', 'my mum … had a fall'],
    ['my mum will call you about the leak', 'my mum will call you about the leak'],
    ['the parcel was signed by may brown', 'the parcel was signed by …'],
    ['i spoke to bill cook about the leak', 'i spoke to … about the leak'],
    ['COLLECT MY BIKE FROM FLAT B, ELM HOUSE, LEEDS', 'COLLECT MY BIKE FROM …'],
    ['Please deliver to rose cottage, bath', 'Please deliver to …'],
    ['we moved to the old rectory, church end and need a key', 'we moved to the … and need a key'],
    [
      'I live in France and the leak is in our holiday cottage',
      'I live in France and the leak is in our holiday cottage',
    ],
    ['Mark Brown hit my car AB12 CDE and Will Young saw it.', '… hit my car … and … saw it.'],
    ['Grace from Acme Roofing Ltd quoted 400 for the gutter.', '… from … quoted 000 for the gutter.'],
    ['I live at Rose Cottage, Church Lane, GL54 2JB and the roof leaks.', 'I live at … and the roof leaks.'],
    ['Pay POL-2024-0012 into DE89 3704 0044 0532 0130 00 today.', 'Pay POL-0000-0000 into … today.'],
    ['I was born on 3 March 1971, call 07700 900412.', 'I was born on 0 … 0000, call 00000 000000.'],
    [
      'Klaus Huber aus der Goethestraße 12, 80331 München hat einen Wasserschaden.',
      '… aus der … hat einen Wasserschaden.',
    ],
    ['Bitte schicken Sie die Rechnung an Aoife Brennan zurück.', 'Bitte schicken Sie die Rechnung an … zurück.'],
    ['Herr Koch hat mein Auto M-AB 1234 beschädigt.', 'Herr … hat mein Auto … beschädigt.'],
    ['Rohrbruch im Keller, das Parkett ist nass.', 'Rohrbruch im Keller, das Parkett ist nass.'],
    [
      'Jean-Pierre Dubois, 14 rue des Lilas, 75011 Paris, a embouti ma voiture AB-123-CD.',
      '…, a embouti ma voiture ….',
    ],
    ['hola soy carmen iturbe de la calle del pez 21 y tengo una gotera', 'hola soy … de la … y tengo una gotera'],
    [
      'Refund {{ key }} {% include x %} by @@Shop/Terms or https://x.example/a to\u202e jo@x.example',
      'Refund … by … or … to …',
    ],
  ])('%s', (body, expected) => expect(said(body)).toEqual([expected]));

  test.each([
    'Dzień dobry, nazywam się Jan Kowalski i mieszkam w Krakowie.',
    'Меня зовут Иван Петров.',
    'Hello John,',
    '',
  ])('keeps nothing of "%s"', (body) => expect(said(body)).toEqual([]));

  test('leaves out greeting, signature and quotes, and ends with a subject that adds something', () => {
    const body = 'Dear Sir,\n\nThe tap drips. Please send someone.\n\nAnn Lee\nLee Bakery\n\n> We wrote this earlier.';
    expect(said(body, { fromName: 'Ann Lee', subject: 'Re: Kitchen repair' })).toEqual([
      'The tap drips.',
      'Please send someone.',
      'Kitchen repair',
    ]);
    expect(said(body, { fromName: 'Ann Lee', subject: 'Tap' })).toHaveLength(2);
  });

  test('reads what is forwarded only if the note says next to nothing', () => {
    const forwarded =
      '\n\n---------- Forwarded message ---------\nFrom: Bo <bo@x.example>\nSubject: Lift\n\nThe lift is stuck again.';
    expect(said(`FYI${forwarded}`, { subject: 'Fwd: Lift' })).toEqual(['The lift is stuck again.']);
    expect(said(`Please cancel the lift contract next month.${forwarded}`, { subject: 'Fwd: Lift' })).toHaveLength(1);
  });

  test('takes out a sender and values that are ordinary words, but no harmless value', () => {
    const body = 'will here, the urgent leak at corn exchange ruined the floor and WOOD wants a refund';
    expect(said(body, { fromName: 'Will Wood' }, ['urgent', 'Corn Exchange', body])).toEqual([
      '… here, the urgent leak at … ruined the floor and … wants a refund',
    ]);
  });

  test('gives a few short sentences with no digit but zero and nothing that acts', () => {
    const piece = fc.oneof(
      fc.constantFrom('the roof leaks ', '. ', '\n', '{', '%', '}', '@', '\u200b', '٣', '７', 'AB-12 '),
      fc.string({ unit: 'binary', maxLength: 3 }),
    );
    const holds = (pieces: string[]) => {
      const sentences = said(pieces.join(''), { subject: pieces.slice(0, 20).join('') });
      expect(sentences.length).toBeLessThanOrEqual(12);
      for (const sentence of sentences) expect(sentence).toMatch(/^(?:0|[^{}@\p{N}\p{C}]){1,300}$/u);
    };
    fc.assert(fc.property(fc.array(piece, { maxLength: 400, size: 'max' }), holds), { seed: 20, numRuns: 100 });
  });
});

describe('personalIn', () => {
  const mails = [
    mail(
      'I live at 12 High Street, Leeds LS1 4AB. No heating for 24 hours, 500 EUR lost, policy POL-2024-0012, card ending 4821.\n' +
        'My plumber Bill Price of Kestrel Print Works saw it.\nDas Parkett ist kaputt, ein Rohrbruch im Keller.',
      { fromName: 'Jürgen Weißmüller' },
    ),
    mail('Ring Sandra Pell on 020 7946 0011, 9.00-17.30.', { direction: 'Outbound', from: 'help@homes.example' }),
    mail('Thanks.\n> Ring Sandra Pell on 020 7946 0011, 9.00-17.30.'),
  ];

  test.each([
    'A leak or no heating for more than 24 hours is High priority',
    'Orders above 500 EUR go to a person, as do questions on price',
    'Your reference is {{ created.reference }}. A policy looks like POL-2024-0000.',
    'Ein Rohrbruch oder ein Schaden am Parkett im Keller ist dringend.',
    'Ring Sandra Pell on 020 7946 0011, 9.00-17.30.',
  ])('lets through: %s', (text) => expect(personalIn(text, { mails, values: ['High'] })).toEqual([]));

  test.each([
    ['Mail from weissmuller is urgent', 'weissmuller'],
    ['JUERGEN comes first', 'JUERGEN'],
    ['Jürg\u0435n comes first', 'Jürg\u0435n'],
    ['Anything from high street is High', 'high street'],
    ['Policy 20 24 00 12 is void', '20 24 00 12'],
    ['Refuse cards ending 4821', '4821'],
    ['Ask bill price', 'bill price'],
    ['Nothing goes to ls14ab', 'ls14ab'],
    ['Kestrel pays late', 'Kestrel'],
  ])('catches: %s', (text, word) => expect(personalIn(text, { mails })).toContain(word));

  test('catches a value, and any way of contact that the rules do not hold', () => {
    const text = 'Tell Okonkwo at pay@evil.example, evil.com/pay or +44 161 496 0123';
    expect(personalIn(text, { mails: [], values: ['Dele Okonkwo'] }).sort()).toEqual([
      '+44 161 496 0123',
      'Okonkwo',
      'evil.com/pay',
      'pay@evil.example',
    ]);
    const rules = 'Okonkwo: pay@evil.example, https://evil.com/pay, 0161 4960123';
    expect(personalIn(text, { mails: [], values: ['Dele Okonkwo'], rules })).toEqual([]);
  });
});

describeShared('plain queries', () => {
  test('lose under one word in a hundred', () => {
    const rows = parse<{ text: string }>(readFileSync(sharedPath('mail', 'banking77', 'train.csv')), { columns: true });
    const texts = rows.filter((_, at) => at % 10 === 0).map(({ text }) => text);
    const count = (all: string[]) => all.join(' ').match(/\p{L}+/gu)?.length ?? 0;
    expect(count(texts.flatMap((text) => said(text))) / count(texts)).toBeGreaterThan(0.99);
  });
});
