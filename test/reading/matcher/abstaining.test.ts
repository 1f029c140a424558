import { describe, expect, it } from '@jest/globals';
import { judgeFor } from '../../../src/reading/matcher/purpose/judge.js';
import { featuresOf } from '../../../src/reading/matcher/purpose/features.js';
import { extract } from '../../../src/reading/matcher/extract/index.js';
import { lettersOf } from '../../../src/reading/matcher/text/letters.js';
import { FAULT, inbound, outbound, readFault } from './threads.js';

const REPORT = 'LFT-204 jammed on 3 March.';
const read = (text: string) => readFault(inbound(text));

describe('a sum', () => {
  it.each([
    'El importe es de 3 mil euros.',
    'Son 3 mil 500 euros.',
    'Son 2 millones de euros.',
    'Betrag: 2 Mio',
    'Betrag 3 tausend',
    'Es sind 3 Tsd. €.',
    'Es sind 3 T€.',
    'Montant : 1,5 mille',
    "C'est 2 millions d'euros.",
    'Sono €3 mila.',
    'Het is 3 duizend euro.',
    'Se on 3 tuhatta EUR.',
    'It is £2m.',
    'It is £1.5bn.',
    'It is £3 grand.',
    'It is €3k5.',
    'It is €3-4k.',
    'It is 300 to 400 euros.',
    'It is £300 or 400.',
    'Labour £380, parts another £290.',
    'The amount is £380 for labour, and parts are £290.',
    'Labour £380 and parts £380.',
    'Labour £380, parts another 290.',
    'Labour total £380, parts another £290.',
    'Amount: £380 plus £290 for parts.',
    'It is £380 + tax.',
    'Betrag 380 € zzgl. Steuer.',
    'It is not £400.',
    'It is 3 thousand euros, with €200 for the door.',
    'It is three thousand euros, with €200 for the door.',
  ])('is missing in: %s', (text) => expect(read(text).amount).toBeUndefined());

  it.each([
    ['It is €3k.', 3000, 'EUR'],
    ['Labour £380, parts another £290, total £670.', 670, 'GBP'],
    ['It is £3K.', 3000, 'GBP'],
    ["C'est 1,1 k€.", 1100, 'EUR'],
    ['Amount: 3k', 3000, undefined],
    ['For 4 doors EUR 900.', 900, 'EUR'],
    ['It is €900 - 3 doors are bent.', 900, 'EUR'],
    ['It is $400.', 400, undefined],
    ['It is 400 dollars.', 400, undefined],
    ['It is ¥400.', 400, undefined],
    ['It is US$400.', 400, 'USD'],
    ['It is 400 US dollars.', 400, 'USD'],
    ['It is $400 AUD.', 400, 'AUD'],
    ['It is $400.\nCurrency: NZD', 400, 'NZD'],
  ])('is read from: %s', (text, amount, currency) => {
    const values = read(text);
    expect([values.amount, values.currency]).toEqual([amount, currency]);
  });
});

it.each([
  'It happened 3 to 5 March.',
  'Happened: 3 March 2026 - 5 March 2026',
  'It happened between 3 March and 5 March.',
])('takes no day from a range: %s', (text) => expect(read(text).failedOn).toBeUndefined());

it.each([
  ['The price', undefined],
  ['The price in dollars', 400],
])('takes a bare dollar only for a field that names it: %s', (description, price) => {
  const type = { schema: { properties: { price: { type: 'number', description } } } };
  expect(extract(type, lettersOf([inbound('It is $400.')])).values.price).toBe(price);
});

describe('a day that is wanted', () => {
  const type = { schema: { properties: { day: { type: 'string', format: 'date', description: 'The wanted day' } } } };
  const dayIn = (text: string, subject?: string) => extract(type, lettersOf([inbound(text, { subject })])).values.day;

  it.each([
    'We cannot come on 6 April.',
    'We cant come on 6 April.',
    'On 6 April, we can no longer come.',
    '6 April is not possible for us.',
    'Nobody is home on 6 April.',
    'Any day but 6 April.',
    'Please come after 6 April.',
    'Please come in the week of 6 April.',
    'Wir können am 6. April leider nicht kommen.',
    'Le 6 avril, nous ne pouvons pas venir.',
    'El 6 de abril no podemos.',
  ])('is missing in: %s', (text) => expect(dayIn(text)).toBeUndefined());

  it('is not taken from the subject if the text denies it', () => {
    expect(dayIn('We cannot come on 6 April.', 'Visit on 6 April')).toBeUndefined();
  });

  it.each([
    'Please come on 6 April.',
    'The heating does not work, please come on 6 April.',
    'Please come to flat no 4 on 6 April.',
  ])('is read from: %s', (text) => expect(dayIn(text)).toBe('2026-04-06'));
});

it.each([
  'It jammed on 3 March, and the other one jammed on 9 March.',
  'It jammed three weeks ago and we gave up yesterday.',
  'It jammed last month and we took the stairs on 5 March.',
])('does not choose among the days of: %s', (text) => expect(read(text).failedOn).toBeUndefined());

it('asks for a currency that is unclear, rather than leave it to the default', () => {
  const type = { ...FAULT, defaultValues: { currency: 'EUR' } };
  const missingIn = (...texts: string[]) => extract(type, lettersOf(texts.map((text) => inbound(text)))).missing;
  expect(missingIn(`${REPORT} It is $400.`)).toEqual(['currency']);
  expect(missingIn(`${REPORT} It is $400.`, 'Currency: CAD')).toEqual([]);
  expect(missingIn(REPORT)).toEqual([]);
});

describe('much text', () => {
  const prose = (length: number) => 'The porter has more to say.\n'.repeat(length / 28);

  it('is given up, where a correction could lie beyond what is read', () => {
    expect(() => read(`${REPORT}\n${prose(25_000)}Sorry, it is LFT-205.`)).toThrow('too long to read');
  });

  it('is given up in a thread whose start is out of reach', () => {
    const chat = Array.from({ length: 12 }, () => [outbound('And the day?'), inbound('I will ask.')]).flat();
    expect(() => readFault(inbound('It is LFT-204.'), ...chat)).toThrow('too long to read');
  });

  it('does not hide a rival behind forty values', () => {
    expect(read(`${'LFT-204. '.repeat(45)}LFT-205.`).unit).toBeUndefined();
    expect(read(`${'A door is €20.\n'.repeat(45)}The total is €900.`).amount).toBe(900);
  });

  it('is given up if it is mostly figures', () => expect(() => read('12, '.repeat(2000))).toThrow('too many figures'));

  describe('in nested quotes', () => {
    const quotes = Array.from({ length: 400 }, (_, depth) => prose(300).replace(/^/gm, '>'.repeat(depth + 1))).join(
      '\n',
    );

    it('leaves a whole report above them to be read', () => {
      expect(read(`${REPORT}\n\n${quotes}`)).toEqual({ unit: 'LFT-204', failedOn: '2026-03-03', description: REPORT });
    });

    it('is given up if they may hold what is missing', () => {
      expect(() => read(`See below.\n\n${quotes}\n> ${REPORT}`)).toThrow('too long to read');
    });
  });
});

describe('many purposes', () => {
  const nameOf = (index: number) => [...String(index + 100)].map((digit) => `${'bcdfghklmn'[Number(digit)]}o`).join('');
  const purposes = Array.from({ length: 60 }, (_, index) => ({
    id: nameOf(index),
    description: '',
    examples: ['Please send the', 'We need a new', 'Where is my'].map((start) => `${start} ${nameOf(index)}`),
  }));

  it('are learnt once, with other work in between, and told apart', async () => {
    let turns = 0;
    const timer = setInterval(() => turns++, 1);
    const [judge, same] = await Promise.all([judgeFor(purposes), judgeFor(structuredClone(purposes))]);
    clearInterval(timer);
    expect(same).toBe(judge);
    expect(turns).toBeGreaterThan(0);
    for (const { id } of purposes) expect(judge(featuresOf(`I need the ${id}`))).toMatchObject({ id });
  });
});
