import { describe, expect, it } from '@jest/globals';
import type { TypeContent } from '../../../src/mesh/node-type.js';
import { extract } from '../../../src/reading/matcher/extract/index.js';
import { lettersOf } from '../../../src/reading/matcher/text/letters.js';
import type { ThreadMail } from '../../../src/providers/model.js';
import { DESK, inbound, outbound } from './threads.js';

const typeOf = (properties: Record<string, object>, required = Object.keys(properties)): TypeContent => ({
  schema: { type: 'object', properties, required },
});
const date = (more = {}) => ({ type: 'string', format: 'date', ...more });
const read = (type: TypeContent, ...thread: (ThreadMail | string)[]) =>
  extract(type, lettersOf(thread.map((mail) => (typeof mail === 'string' ? inbound(mail) : mail))));

const fault = typeOf({
  unit: { type: 'string', pattern: '^LFT-\\d{3}-[A-Z]{2}$' },
  failedOn: date({ description: 'When it happened', aliases: ['happened', 'Ausfalltag'], notNear: ['servic*'] }),
});

describe('a date in the past', () => {
  it.each([
    ['It stopped on 3rd March at 14:30.', '2026-03-03'],
    ['It stopped on the third of March.', '2026-03-03'],
    ['On 3 March 20 people were stuck.', '2026-03-03'],
    ['It stopped on December 28.', '2025-12-28'],
    ['It stopped on 3-Mar-26.', '2026-03-03'],
    ['It stopped on 28/02/2026 for good.', '2026-02-28'],
    ['It stopped on 02/28/2026 for good.', '2026-02-28'],
    ['It stopped on 10/03/2026, and October is yet to come.', '2026-03-10'],
    ['It stopped on Monday 02/03/2026 with a bang.', '2026-03-02'],
    ['It stopped yesterday. Can you come on Friday?', '2026-03-11'],
    ['It stopped last night.', '2026-03-11'],
    ['It stopped on Tuesday. I am writing today.', '2026-03-10'],
    ['It stopped Tuesday last week.', '2026-03-03'],
    ['It stopped sat night and we had to walk.', '2026-03-07'],
    ['It stopped last week, on the 4th.', '2026-03-04'],
    ['It stopped three days ago.', '2026-03-09'],
    ['It was serviced on 2 February and stopped on 5 March.', '2026-03-05'],
    ['It stopped on 5 March. I called you on 6 March.', '2026-03-05'],
    ['It stopped on 5 March, not 4 March.', '2026-03-05'],
    ['We moved on 1 March. It happened on 5 March.', '2026-03-05'],
    ['Er steht seit vorgestern still, und hier ist niemand.', '2026-03-10'],
    ['Guten Morgen, der Aufzug ist am 3.2. stehen geblieben.', '2026-02-03'],
    ['Ausfalltag: 03.02.26', '2026-02-03'],
    ["Il est en panne depuis hier et nous n'avons pas de clé.", '2026-03-11'],
    ["Il s'est arrêté le 02/03/2026 dans la matinée.", '2026-03-02'],
    ["Il s'est arrêté le 1er février.", '2026-02-01'],
    ['Se paró el 3 de marzo del 2025 por la mañana.', '2025-03-03'],
    ['Se paró el lunes pasado.', '2026-03-09'],
  ])('%s', (text, day) => expect(read(fault, text).values.failedOn).toBe(day));

  it.each([
    'It stopped on 02/03/2026 with a bang.',
    'It stopped on 3 March. It was noisy on 1 March.',
    'It stopped between 3 and 5 March.',
    'It stopped on the 5th or 6th of March.',
    'It stopped on the 5th or 6th.',
    'It stopped on the 5th or the 6th, I think.',
    'Se paró el día 5 o 6.',
    'It stopped on Monday 3 March.',
    'It stopped on Thursday.',
    'It stopped on 30 February 2026.',
    'It stopped a few days ago. We gave up today.',
    'I noticed it yesterday, no idea when it began.',
    'It is stuck. I reported it on 3 March.',
    'It is stuck, please call me today.',
    'It is stuck. Floors 1/2 and version 3.2.1 are affected.',
    'Er ist in der Nacht vom 7. auf den 8. März ausgefallen.',
  ])('is missing in: %s', (text) => expect(read(fault, text).missing).toContain('failedOn'));

  it("counts from the sender's own day, not from UTC", () => {
    const mail = inbound('It stopped yesterday.', { date: '2026-03-12T00:20:00+09:00' });
    expect(read(fault, mail).values.failedOn).toBe('2026-03-11');
  });
});

describe('the direction of a date', () => {
  const dayIn = (text: string, description?: string) => read(typeOf({ day: date({ description }) }), text).values.day;

  it.each([
    ['The day the fault started', undefined],
    ['The date on which the water pump broke down.', undefined],
    ['The day the car is returned', '2026-03-18'],
  ])('follows the tense of "%s"', (description, expected) => {
    expect(dayIn('I am at home on 18 March.', description)).toBe(expected);
  });

  it.each([
    ['Die Heizung ist seit Freitag kaputt, bitte reparieren.', '2026-03-06'],
    ['El grifo está roto desde el viernes, necesito una reparación.', '2026-03-06'],
  ])('is back for "since", even in a request: %s', (text, expected) => {
    expect(dayIn(text)).toBe(expected);
  });
});

describe('a date with words for its event', () => {
  const type = typeOf({ day: date({ description: 'When it happened', near: ['jammed'] }) });

  it.each([
    ['It jammed on 3 March. We took the stairs on 5 March.', '2026-03-03'],
    ['It jammed. That was on 3 March, I believe.', '2026-03-03'],
    ['It was noisy on 3 March. It jammed on 5 March.', undefined],
    ['It jammed. We had a look inside on 5 March.', undefined],
    ['It jammed last week. We had a look inside on 5 March.', undefined],
    ['We have had a new porter since 5 March.', undefined],
    ['It jammed on 3 March. We took the stairs the next day.', '2026-03-03'],
    ['We had guests on 3 March, and it jammed two days later.', undefined],
    ['It jammed on 9 March. The same happened on 2 January.', undefined],
    ['We saw on 5 March that it has been jammed for weeks.', undefined],
    ['The lift we got on 3 March has jammed.', undefined],
    ['The lift we got on 3 March was jammed on 9 March.', '2026-03-09'],
    ['Our lift, which we got on 3 March, has jammed.', undefined],
    ['It jammed, so we took the stairs on 5 March.', undefined],
    ['It jammed when we were leaving on 5 March.', '2026-03-05'],
    ['We got the keys on 3 March. Now the lift has jammed.', undefined],
    ['We were leaving on 3 March. The lift jammed.', '2026-03-03'],
    ['The lift has packed up. Our porter had a look on 5 March.', undefined],
    ['The lift has packed up. It went on 5 March at noon.', '2026-03-05'],
    ['I write this 12 March. It jammed on Saturday.', '2026-03-07'],
    ['It has jammed. It was painted on 3 March.', undefined],
    ['It jammed last nite. We had it put in with the new roof on 2 November.', undefined],
    ['After it jammed on 2 February, it jammed again and stopped for good on 9 March.', undefined],
    ['It jammed on 2 February and we were away until 9 March.', '2026-02-02'],
    ["The camera shows them at it on 8 March. I didn't notice until 9 March.", '2026-03-08'],
  ])('%s', (text, day) => expect(read(type, text).values.day).toBe(day));
});

describe('several date fields', () => {
  const stay = typeOf({ firstDay: date(), lastDay: date() });
  const bill = typeOf({ issued: date({ aliases: ['dated', 'vom'] }), dueDate: date({ aliases: ['fällig'] }) });
  const hotel = typeOf({ arrival: date(), departure: date() });

  it.each([
    [stay, 'I would like 6 to 10 April off.', ['2026-04-06', '2026-04-10']],
    [stay, 'I need time off from Monday 6 April until Friday 10 April.', ['2026-04-06', '2026-04-10']],
    [stay, 'Ich möchte vom 6. bis 10. April frei nehmen.', ['2026-04-06', '2026-04-10']],
    [stay, 'Ich möchte vom 06.04. bis 10.04.2026 frei nehmen.', ['2026-04-06', '2026-04-10']],
    [stay, 'Je serai absent du 30 mars au 2 avril.', ['2026-03-30', '2026-04-02']],
    [stay, 'Quiero librar del 6 al 10 de abril.', ['2026-04-06', '2026-04-10']],
    [stay, 'Last day: 2026-04-10\nFirst day: 2026-04-06', ['2026-04-06', '2026-04-10']],
    [stay, 'Can I have 4-8 May?', ['2026-05-04', '2026-05-08']],
    [stay, 'Starting 1 September until 30 November.', ['2026-09-01', '2026-11-30']],
    [stay, 'From Monday to Wednesday, please.', ['2026-03-16', '2026-03-18']],
    [stay, 'First day: 2026-04-10\nLast day: 2026-04-06', ['2026-04-10', undefined]],
    [stay, 'What about 6 April?', [undefined, undefined]],
    [hotel, 'We arrive on 6 April and go home on 10 April.', ['2026-04-06', '2026-04-10']],
    [bill, 'Please pay by 10 April. It is dated 2 March.', ['2026-03-02', '2026-04-10']],
    [bill, 'Das Papier vom 02.03.2026 ist am 10.04.2026 fällig.', ['2026-03-02', '2026-04-10']],
  ])('%#', (type, text, days) => {
    const { values } = read(type, text);
    expect(Object.keys(type.schema?.properties ?? {}).map((name) => values[name])).toEqual(days);
  });
});

describe('a pattern', () => {
  const code = (pattern: string, text: string) =>
    read(typeOf({ code: { type: 'string', pattern, aliases: ['badge'] } }), text).values.code;

  it.each([
    ['^LFT-\\d{3}-[A-Z]{2}$', 'It is lft 204 ab, I think.', 'LFT-204-AB'],
    ['^[A-Z]{2}/\\d{2}/\\d{1,4}$', 'About ab/26/7, written in 2026.', 'AB/26/7'],
    ['^[A-Z]{2}\\d{4}$', 'We joined in 2024 as kx4410 and never left.', 'KX4410'],
    ['^E\\d{5}$', 'My number is e 20417 and I work in sales.', 'E20417'],
    ['^\\d{6}$', 'Call 07700 900123 about badge 482913 for me please.', '482913'],
    ['^\\d{4}$', 'Since 2019 I have had badge no. 4471 on my coat.', '4471'],
    ['^K-\\d{3}$', 'It is not K-100 but K-101.', 'K-101'],
    ['^K-\\d{3}$', 'One of K-100 and K-101.', undefined],
    ['^K-\\d{3}$', 'It is K-1000.', undefined],
    ['^[A-Z]{3}-\\d{3}$', 'Put it in box 123 for 250 days.', undefined],
  ])('%s in: %s', (pattern, text, value) => expect(code(pattern, text)).toBe(value));

  it('goes by its cue where two fields share it', () => {
    const room = { type: 'string', pattern: '^R\\d{3}$' };
    expect(read(typeOf({ oldRoom: room, newRoom: room }), 'New room: r204\nOld room: R101').values).toEqual({
      oldRoom: 'R101',
      newRoom: 'R204',
    });
  });
});

describe('numbers, options and labelled text', () => {
  const order = {
    ...typeOf(
      {
        price: { type: 'number' },
        currency: { enum: ['EUR', 'GBP'] },
        guests: { type: 'integer', aliases: ['people', 'Personen'] },
        menu: { oneOf: [{ const: 'vegan' }, { const: 'fish', aliases: ['poisson'] }] },
        site: { type: 'string' },
        state: { enum: ['open', 'paid'] },
        approver: { type: 'string', readOnly: true },
      },
      [],
    ),
    defaultValues: { state: 'open' },
  };

  it.each([
    ['We agreed £1,200 for 14 people on 3 May.', { price: 1200, currency: 'GBP', guests: 14 }],
    ['Wir sind vier Personen und zahlen 1.234,50 € um 19 Uhr.', { price: 1234.5, currency: 'EUR', guests: 4 }],
    ['Du poisson pour 1 250 euros.', { price: 1250, currency: 'EUR', menu: 'fish' }],
    ['Net €100, tax €20, total €120.', { price: 120, currency: 'EUR' }],
    ['Either €100 or €120.', { currency: 'EUR' }],
    ['Price: 99.90\nGuests: 6\nSite: North gate\nApprover: me', { price: 99.9, guests: 6, site: 'North gate' }],
    ['Vegan please, no fish. We have paid.', { menu: 'vegan' }],
    ['Vegan or fish? Ring 555 0100 at 5pm.', {}],
  ])('%s', (text, values) => expect(read(order, text).values).toEqual(values));
});

describe('a number that needs working out', () => {
  const load = typeOf({
    weightKg: { type: 'number', aliases: ['kg', 'weight', 'Gewicht'] },
    crates: { type: 'integer', aliases: ['caisses'] },
    amount: { type: 'number' },
    currency: { type: 'string' },
  });

  it.each([
    ['amount', 'It comes to EUR 1.2 million.'],
    ['amount', 'Betrag: 1,2 Mio. Euro.'],
    ['amount', 'Amount: 3 mil euros.'],
    ['amount', 'Gesamtbetrag, amount 3 TEUR.'],
    ['amount', 'It is 40 EUR per unit, 100 units.'],
    ['amount', 'It is attached.\n\nDupont SAS au capital de 4 000 €'],
    ['weightKg', 'Weight 2.5 t.'],
    ['weightKg', 'Das Gewicht ist 1,5 to.'],
    ['weightKg', 'Weight 750 g.'],
    ['weightKg', 'Weight 1 1/2 tons.'],
    ['weightKg', 'Weight two hundred and fifty kg.'],
    ['weightKg', 'We have 4 x 250 kg for you.'],
    ['weightKg', 'Es sind 3 Paletten à 400 kg.'],
    ['weightKg', 'Weight between 800 and 900 kg.'],
    ['crates', 'Il y a vingt-deux caisses.'],
  ])('leaves %s missing in: %s', (field, text) => expect(read(load, text).missing).toContain(field));

  it.each([
    ['Weight 640 kg to Leeds.', { weightKg: 640 }],
    ['Weight 640 to Leeds, please.', { weightKg: 640 }],
    ['The amount is €900 per month.', { amount: 900 }],
    ['It comes to CAD $4,000.', { amount: 4000, currency: 'CAD' }],
  ])('is not seen in: %s', (text, values) => expect(read(load, text).values).toMatchObject(values));
});

it.each([
  'Pickup any day except 20 March.',
  'Pickup two days before 20 March.',
  'Pickup 30 days after 20 March.',
  'Pickup a week on Tuesday.',
  'Pickup bitte übernächsten Dienstag.',
  'Pickup am Dienstag in acht Tagen.',
  'Pickup mardi en huit.',
  'Our order is dated 9 March. More to follow.',
])('takes no requested day from: %s', (text) => {
  expect(read(typeOf({ pickup: date({ description: 'The requested day' }) }), text).missing).toEqual(['pickup']);
});

it('reads a number behind its label with no colon', () => {
  const type = typeOf({ phone: { type: 'string', aliases: ['Tel'] } });
  expect(read(type, 'Please call.\nTel. 0171 2345678').values).toEqual({ phone: '0171 2345678' });
});

describe('a thread', () => {
  const question = outbound('Which unit is it? It looks like LFT-000-AA. And on which day did it stop?');
  const answer = (body: string) => inbound(body, { date: '2026-03-16T09:00:00+01:00' });
  const whole = { unit: 'LFT-204-AB', failedOn: '2026-03-11' };

  it.each([
    `lft204ab\n\nOn Fri, 13 Mar 2026 at 09:00, <${DESK}> wrote:\n> It looks like LFT-000-AA.`,
    `lft204ab\n\nFrom: ${DESK}\nSent: 13 March 2026 09:00\nSubject: Re\n\nSay, LFT-111-BB, on 1 March.`,
    `Am 13.03.26 um 09:00 schrieb ${DESK}:\n> Which unit is it?\nLFT-204-AB\n> It looks like LFT-000-AA.`,
    '> Which unit is it? It looks like LFT-000-AA. LFT-204-AB\n> And on which day did it stop?',
    'It is LFT-204-AB. I will be in on Friday.',
  ])('is completed by %j', (body) => {
    expect(read(fault, 'It stopped yesterday.', question, answer(body)).values).toEqual(whole);
  });

  it.each([
    ['North gate', 'North gate'],
    ['No idea', undefined],
  ])('takes %j, in answer to our one question, as %j', (body, site) => {
    const type = typeOf({ site: { type: 'string' } });
    expect(read(type, 'It stopped.', outbound('Where?'), answer(body)).values.site).toBe(site);
  });

  it('names what is missing in words too', () => {
    const type = typeOf({ orderNumber: { type: 'string' }, dueOn: date({ title: 'Day of payment' }) });
    expect(read(type, 'Hello').missingTitles).toEqual(['order number', 'Day of payment']);
  });

  it.each(['Hi, the lift is stuck', 'Hello the lift is stuck'])('keeps the words beside a greeting: %s', (text) => {
    expect(read(typeOf({ description: { type: 'string' } }), text).values.description).toBe(text);
  });

  it('takes a correction, but not a rival date said in passing', () => {
    const after = (body: string) => read(fault, 'It stopped yesterday.', question, answer(body)).values.failedOn;
    expect(after('LFT-204-AB. It was actually on 9 March.')).toBe('2026-03-09');
    expect(after('LFT-204-AB. The doors jammed on 14 March as well.')).toBeUndefined();
  });

  it('counts a forwarded "yesterday" from the forwarded date', () => {
    const body =
      'See below.\n\n--- Forwarded message ---\nFrom: b@example.org\nDate: Tue, 3 Mar 2026 at 16:02\nSubject: Stuck\n\nLFT-204-AB stopped yesterday.';
    expect(read(fault, body).values).toEqual({ ...whole, failedOn: '2026-03-02' });
  });

  it('is a repeat when its last mail adds nothing to a settled matter', () => {
    const settled = ['LFT-204-AB stopped yesterday.', outbound('Noted.')];
    expect(read(fault, ...settled, answer('Please hurry.')).isRepeat).toBe(true);
    expect(read(fault, ...settled, answer('LFT-300-ZZ stopped yesterday.'))).toMatchObject({
      isRepeat: false,
      values: { unit: 'LFT-300-ZZ', failedOn: '2026-03-15' },
    });
  });

  it('is described in its own words, without courtesies and quotes', () => {
    const mail = 'Hello,\n\nThe doors will not close.\n\nKind regards,\nAda';
    const type = typeOf({ description: { type: 'string' } });
    expect(read(type, mail, question, answer('Since noon.\n> Which unit is it?')).values).toEqual({
      description: 'The doors will not close.\n\nSince noon.',
    });
  });
});
