import { describe, expect, it } from '@jest/globals';
import { hasForwardPrefix, hasPrefix, topicOf } from '../../../src/common/subject.js';
import { matchRequests } from '../../../src/reading/index.js';
import { bare, inbound, outbound, readFault } from './threads.js';

const [BO, AL] = ['Bo Lind <bo@example.org>', 'Al <a@example.net>'];
const NOTE = 'Please see to LFT-204.';
const REPORT = 'The lift jammed yesterday.';

const outlook = (labels: string, sent: string, [from, to] = [BO, AL]): string =>
  labels
    .split('|')
    .map((label, index) => `${label}: ${[from, sent, to, 'Lift'][index]}`)
    .join('\n');
const forward = (heading: string, subject = 'FW: Lift', text = REPORT) =>
  inbound(`${NOTE}\n\n${heading}\n\n${text}`, { subject });
const DUTCH = outlook('Van|Verzonden|Aan|Onderwerp', 'dinsdag 3 maart 2026 07:42');
const READ = { unit: 'LFT-204', failedOn: '2026-03-02', description: `${NOTE}\n\n${REPORT}` };

describe('a forward written on 3 March', () => {
  it.each([
    ['From|Sent|To|Subject', 'Tuesday, March 3, 2026 7:42 AM'],
    ['From|Sent|To|Subject', '03 March 2026 07:42'],
    ['De |Envoyé |À |Objet ', 'mardi 3 mars 2026 07:42'],
    ['Van|Verzonden|Aan|Onderwerp', 'dinsdag 3 maart 2026 07:42'],
    ['Van|Verzonden|Aan|Onderwerp', '3 maart 2026'],
    ['Da|Inviato|A|Oggetto', 'martedì 3 marzo 2026 07:42'],
    ['De|Enviada em|Para|Assunto', 'terça-feira, 3 de março de 2026 07:42'],
    ['Från|Skickat|Till|Ämne', 'den 3 mars 2026 07:42'],
    ['Fra|Sendt|Til|Emne', '3. marts 2026 07:42'],
    ['Lähettäjä|Lähetetty|Vastaanottaja|Aihe', 'tiistai 3. maaliskuuta 2026 7.42'],
    ['Od|Wysłano|Do|Temat', 'wtorek, 3 marca 2026 07:42'],
    ['Od|Odesláno|Komu|Předmět', 'úterý 3. března 2026 7:42'],
    ['Feladó|Elküldve|Címzett|Tárgy', '2026. március 3., kedd 7:42'],
    ['Kimden|Gönderildi|Kime|Konu', '3 Mart 2026 Salı 07:42'],
    ['Από|Στάλθηκε|Προς|Θέμα', 'Τρίτη, 3 Μαρτίου 2026 7:42 πμ'],
    ['От|Отправлено|Кому|Тема', '3 марта 2026 г. 7:42'],
    ['差出人|送信日時|宛先|件名', '2026年3月3日 7:42'],
    ['보낸 사람|보낸 날짜|받는 사람|제목', '2026년 3월 3일 화요일 오전 7:42'],
    ['*Van|*Verzonden|*Aan|*Onderwerp', '03.03.2026 07:42'],
  ])('is read from Outlook: %s, %s', (labels, sent) => {
    expect(readFault(forward(outlook(labels, sent)))).toEqual(READ);
  });

  it.each([
    ['a rule above', `${'_'.repeat(32)}\n${DUTCH}`],
    ['a worded rule above', `-----Oorspronkelijk bericht-----\n${DUTCH}`],
    ['blank lines between', DUTCH.replaceAll('\n', '\n\n')],
    ['recipients on two lines', DUTCH.replace(AL, `${AL};\nCy <cy@example.net>\nCC: di@example.net`)],
    ['a further header', `${DUTCH}\nUrgentie: Hoog`],
    ['names alone', outlook('Da|Inviato|A|Oggetto', '3 marzo 2026 07:42', ['Bo Lind', 'Ufficio'])],
    ['the same writer', outlook('Da|Inviato|A|Oggetto', '3 marzo 2026 07:42', [AL, BO])],
    [
      'Gmail',
      `---------- Forwarded message ---------\nDa: ${BO}\nDate: mar 3 mar 2026 alle ore 07:42\nSubject: Lift\nTo: ${AL}`,
    ],
    [
      'Apple Mail',
      `Begin doorgestuurd bericht:\n\nVan: ${BO}\nOnderwerp: Lift\nDatum: 3 maart 2026 om 07:42:10 CET\nAan: ${AL}`,
    ],
    [
      'Thunderbird',
      `-------- Messaggio Inoltrato --------\nOggetto: \tLift\nData: \tTue, 3 Mar 2026 07:42:10 +0100\nMittente: \t${BO}\nA: \t${AL}`,
    ],
    [
      'an attached message',
      '---------- Forwarded message ----------\nFrom: bo@example.org\nDate: 2026-03-03T07:42:00+01:00\nSubject: Lift',
    ],
    ['one line', `Op di 3 mrt 2026 om 07:42 schreef ${BO}:`],
  ])('is read with %s', (_, heading) => expect(readFault(forward(heading))).toEqual(READ));

  it('is read under a new subject', () => expect(readFault(forward(DUTCH, 'For you'))).toEqual(READ));

  it('is read behind quote marks', () => {
    const body = `${NOTE}\n\n${`${DUTCH}\n\n${REPORT}`.replace(/^/gm, '> ')}`;
    expect(readFault(inbound(body, { subject: 'Fwd: Lift' }))).toEqual(READ);
  });

  it.each(['For the file: LFT-204', 'Please see to this one:', 'Reach me: a@example.net'])(
    'keeps the note "%s"',
    (note) => {
      const { description } = readFault(inbound(`${note}\n\n${DUTCH}\n\n${REPORT}`, { subject: 'FW: Lift' }));
      expect(description).toBe(`${note}\n\n${REPORT}`);
    },
  );

  it('counts a "yesterday" in the forwarded subject from that day too', () => {
    expect(readFault(forward(DUTCH, 'FW: Lift jammed yesterday', 'Nobody was in it.')).failedOn).toBe('2026-03-02');
  });

  it("never gives the header's date as that of the event", () => {
    expect(readFault(forward(DUTCH, 'FW: Lift', 'It is stuck.')).failedOn).toBeUndefined();
  });

  it.each(['Jumanne, 3 Machi 2026 07:42', '02/03/2026 07:42', '3 maart 2027 07:42', '3 มีนาคม 2569 7:42', 'jana'])(
    'has no date if sent "%s"',
    (sent) => {
      expect(readFault(forward(outlook('Kutoka|Imetumwa|Kwa|Mada', sent)))).toEqual({ ...READ, failedOn: undefined });
    },
  );
});

it.each([
  'Name: Bo Lind\nHappened: 3 March 2026 07:42\nUnit: LFT-204\nNote: stuck',
  'Email: bo@example.org\nHappened: Tuesday 3 March 2026 07:42\nUnit: LFT-204\nNote: stuck',
  'Unit: LFT-204\nHappened: 3 March 2026 07:42\nEmail: bo@example.org\nPorter: cy@example.org',
])('takes no form for a block of headers: %j', (form) => {
  for (const subject of ['Lift', 'FW: Lift'])
    expect(readFault(inbound(form, { subject }))).toEqual({
      unit: 'LFT-204',
      failedOn: '2026-03-03',
      description: form,
    });
});

it('passes over our own question, quoted by a Dutch Outlook', () => {
  const quote = `${DUTCH.replace(BO, 'Desk <desk@example.com>')}\n\nWhich one? Say, LFT-000.`;
  const thread = [inbound(REPORT), outbound('Which one?'), inbound(`LFT-204\n\n${quote}`, { subject: 'RE: Lift' })];
  expect(readFault(...thread)).toMatchObject({ unit: 'LFT-204', failedOn: '2026-03-11' });
});

describe('the purpose of a forward', () => {
  const purposes = [
    {
      id: 'repair',
      description: 'Something is broken.',
      examples: [
        'The lift jammed last night.',
        'Our tap is leaking and the floor is damaged.',
        'Gestern ist die Heizung ausgefallen.',
      ],
    },
    {
      id: 'change',
      description: 'A change to the lease.',
      examples: [
        'Please add my partner to the lease.',
        'Please record my new phone number.',
        'Bitte meine Tochter in den Vertrag aufnehmen.',
      ],
    },
  ];
  const choose = async (note: string, text: string) => {
    const thread = [inbound(`${note}\n\n${DUTCH}\n\n${text}`, { subject: 'FW: Flat' })];
    return (await matchRequests({ purposes, post: bare(...thread) }))[0]?.purpose;
  };

  it.each([
    ['Bitte in den Vertrag aufnehmen.', 'Gestern ist die Heizung ausgefallen, alles ist kaputt.'],
    ['Please record this and add it to the lease.', 'The tap is leaking.'],
    ['Please record this and add it to the lease.', 'De kraan lekt al dagen.'],
  ])('is not that of the note "%s"', async (note, text) => {
    expect([undefined, 'repair']).toContain(await choose(note, text));
  });

  it('is that of the forwarded text', async () => {
    expect(await choose('Please record this.', 'The lift jammed last night and the door is broken.')).toBe('repair');
  });

  it('is that of a note which is a report itself', async () => {
    expect(await choose('The lift jammed last night and is broken.', 'Our opening hours are below.')).toBe('repair');
  });
});

it.each(['VB', 'VL', 'I', 'PD', 'İLT', 'ΠΡΘ', 'Továbbítás', '転送', '전달', '[Extern] Doorst', '*EXTERNAL* FW'])(
  'knows the forward prefix %s',
  (prefix) => {
    expect([hasForwardPrefix(`${prefix}: Lift`), topicOf(`${prefix}: Lift`)]).toEqual([true, 'lift']);
  },
);

it.each(['Vá', 'ΑΠ', 'Отв', '返信', '회신', 'VS'])('knows the reply prefix %s', (prefix) => {
  expect([hasPrefix(`${prefix}: Lift`), hasForwardPrefix(`${prefix}: Lift`)]).toEqual([true, false]);
});
