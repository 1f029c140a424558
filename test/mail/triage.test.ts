import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { triage } from '../../src/mail/inbound/triage.js';
import { readMessage } from '../../src/mail/parsing/message.js';
import { letter } from '../support/letter.js';
import { describeShared, sharedPath } from '../support/shared.js';

type Fields = Parameters<typeof letter>[0];

const DESK = 'desk@example.com';
const sort = async (raw: Buffer, settings = {}) =>
  triage(await readMessage(raw), { address: DESK, ...settings }, [DESK, 'sales@example.com']);
const sorted = (fields: Fields, settings = {}) => sort(letter(fields), settings);

const GROUP = {
  Precedence: 'list',
  'Mailing-list': `list ${DESK}; contact desk+owners@example.com`,
  'List-ID': '<desk.example.com>',
  'List-Post': `<https://groups.example/post>, <mailto:${DESK}>`,
  'List-Unsubscribe': '<mailto:desk+unsubscribe@example.com>',
};
const PERSON = { machineAnswer: undefined, bulk: undefined, takesReplies: true, doubt: undefined };

const MACHINE_ANSWERS: [string, Fields][] = [
  ['automatic reply', { 'Auto-Submitted': 'auto-replied' }],
  ['automatic reply', { 'X-Autoreply': 'yes' }],
  ['automatic reply', { 'Return-Path': '<>', 'In-Reply-To': '<ours@example.com>', Subject: 'Poza biurem: Order' }],
  ['automatic reply', { 'Message-ID': '<1.auto.meshflow@elsewhere.example>' }],
  ['automatic reply', { Subject: 'Automatic reply: Your order' }],
  ['automatic reply', { Subject: '[EXTERNAL] Automatische Antwort: Ihre Anfrage' }],
  ['automatic reply', { Subject: 'Abwesenheitsnotiz' }],
  ['automatic reply', { Subject: 'Réponse automatique : votre demande' }],
  ['automatic reply', { Subject: 'Respuesta automática: su pedido' }],
  ['automatic reply', { Subject: 'Out of office: Re: Your order', body: 'Back on Monday.' }],
  ['receipt', { 'Content-Type': 'multipart/report; report-type=disposition-notification; boundary=b' }],
  ['receipt', { Subject: 'Gelesen: Ihre Bestellung', body: 'Ihre Nachricht\n\nAn: Ada\n\nwurde am Montag gelesen.' }],
  ['delivery report', { 'Content-Type': 'multipart/report; report-type=delivery-status; boundary=b' }],
  ['delivery report', { From: 'MAILER-DAEMON@example.org' }],
  ['delivery report', { From: 'postmaster@example.org', Subject: 'Unzustellbar: Ihre Anfrage' }],
  ['delivery report', { 'Return-Path': '<>', Subject: 'failure notice' }],
  ['own mail', { From: 'Desk <DESK@example.com>' }],
  ['own mail', { From: 'sales@example.com', To: 'ada@example.org', Subject: 'Our offer' }],
];

const FROM_PEOPLE: Fields[] = [
  { 'Auto-Submitted': 'no' },
  { 'Auto-Submitted': 'auto-forwarded' },
  { 'X-Auto-Response-Suppress': 'DR, OOF, AutoReply' },
  { From: 'bruno.reply@example.org' },
  { From: 'postmaster@example.org' },
  { Subject: 'Delivery failure', body: 'My parcel never came. The driver wrote "address not found".' },
  { Subject: 'Automatic gate broken' },
  { Subject: 'Automatic response-time alarm is broken' },
  { Subject: 'Rappel : facture impayée', body: 'Votre message est resté sans suite.' },
  { Subject: 'Recall: brake hoses', body: 'Is my car part of the recall?' },
  { Subject: 'Read: the meter', body: 'Your message asked for it. It says 4711.' },
  { Subject: 'Out of office: laptop stolen', body: 'I am on holiday, and it was taken from the car.' },
  { Subject: 'Out of Office', body: 'I am out of the office until Monday, and my roof is leaking.' },
  { Subject: 'Re: Automatic reply: Your order', body: 'Is anyone there?' },
  { Subject: 'Fwd: Undeliverable: Order', body: 'I got this: 550 5.1.1 user unknown' },
  { body: 'I am away until 10 January with limited access to email. My neighbour says water is leaking.' },
  { Subject: 'AW: Ihre Anfrage', body: 'Ich bin bis 3.5. nicht im Büro. Ihre Mail wird nicht weitergeleitet.' },
  { body: 'Two pallets, please.\n\nThis message was generated automatically by our ordering system.' },
  { Subject: 'Re: Received', body: 'Any news?\n\n> This is an automatic reply.' },
  { 'Reply-To': 'Ada Example <a.example@work.example>', body: 'The pipe burst.\nEmail: a.example@work.example' },
  { 'Reply-To': 'eve@evil.example', 'X-Original-From': 'victim@example.net' },
];

describe.each([
  ['by itself', {}],
  ['behind our group', GROUP],
])('mail that comes %s', (_, group) => {
  it.each(MACHINE_ANSWERS)('is a machine’s %s with %j', async (machineAnswer, fields) => {
    expect(await sorted({ ...group, ...fields })).toMatchObject({ machineAnswer, takesReplies: false });
  });

  it.each(FROM_PEOPLE)('is from the person in From with %j', async (fields) => {
    const found = await sorted({ ...group, ...fields });
    expect(found).toMatchObject({ ...PERSON, writer: { address: fields.From ?? 'ada@example.org', relays: [] } });
  });
});

describe('mass mail is sorted like any other', () => {
  it.each<[Fields, string | undefined, boolean]>([
    [{ 'List-Id': '<news.example.org>' }, 'list or bulk mail', true],
    [{ 'List-Post': '<mailto:talk@lists.example>', 'Reply-To': 'talk@lists.example' }, 'list or bulk mail', true],
    [{ Precedence: 'junk' }, 'list or bulk mail', true],
    [{ From: 'billing-noreply@example.org' }, 'mail from an address that takes no replies', false],
    [
      { From: 'noreply@example.org', 'Reply-To': 'help@example.org' },
      'mail from an address that takes no replies',
      false,
    ],
    [{ From: 'ne-pas-repondre@example.org' }, 'mail from an address that takes no replies', false],
    [{ 'Auto-Submitted': 'auto-generated' }, 'mail from a program', false],
    [{ 'Return-Path': '<>' }, 'mail from a program', false],
    [{ 'X-Auto-Response-Suppress': 'All' }, undefined, false],
    [
      { 'Auto-Submitted': 'auto-generated', 'X-MS-Exchange-Generated-Message-Source': 'Mailbox Rules Agent' },
      undefined,
      false,
    ],
  ])('%j is %s; answered: %s', async (fields, bulk, takesReplies) => {
    expect(await sorted(fields)).toMatchObject({ ...PERSON, bulk, takesReplies });
  });
});

describe('the writer behind a relay', () => {
  const BO = 'Bo Writer <Bo@example.net>';
  const OTHER_GROUP = {
    'List-Post': '<mailto:team@groups.example>',
    'X-Google-Group-Id': '1',
    To: 'team@groups.example',
    From: 'Bo via Team <team@groups.example>',
  };

  it.each<[string, Fields]>([
    [DESK, { ...GROUP, From: `"'Bo' via Desk" <${DESK}>`, 'X-Original-From': BO, 'Reply-To': 'else@example.net' }],
    ['team@groups.example', { ...OTHER_GROUP, 'Reply-To': `team@groups.example, ${BO}` }],
    [DESK, { From: DESK, 'Reply-To': BO }],
    ['noreply@example.com', { From: 'noreply@example.com', 'Reply-To': BO, 'Auto-Submitted': 'auto-generated' }],
    [
      'www-data@host.example',
      { From: 'www-data@host.example', 'Reply-To': BO, 'List-Unsubscribe': '<https://x.example>' },
    ],
    ['info@web.example.com', { From: 'Our site <info@web.example.com>', 'Reply-To': BO }],
    [
      'hello@agency.example',
      { From: 'hello@agency.example', 'Reply-To': BO, body: 'Name: Bo\nE-Mail: bo@example.net' },
    ],
    ['hello@agency.example', { From: 'hello@agency.example', 'Reply-To': BO, 'X-PHP-Script': 'contact.php' }],
  ])('is in doubt until %s is listed: %j', async (relay, fields) => {
    const writer = { address: 'bo@example.net', name: 'Bo Writer' };
    expect(await sorted(fields)).toMatchObject({
      ...PERSON,
      writer,
      doubt: expect.stringContaining(`through ${relay}`),
    });
    expect(await sorted(fields, { relays: [relay.toUpperCase()] })).toMatchObject({ ...PERSON, writer });
  });

  it('is found behind any listed address, and behind a form that writes to a group', async () => {
    const fields = { From: 'kim@agency.example', 'Reply-To': BO };
    expect((await sorted(fields, { relays: ['kim@agency.example'] })).writer.address).toBe('bo@example.net');
    const twice = { ...GROUP, From: DESK, 'X-Original-From': 'noreply@forms.example', 'Reply-To': BO };
    expect(await sorted(twice, { relays: [DESK] })).toMatchObject({
      writer: { address: 'bo@example.net' },
      doubt: expect.stringContaining('noreply@forms.example'),
    });
  });

  it.each<Fields>([
    { From: 'www-data@host.example' },
    { From: 'www-data@host.example', 'Reply-To': `${BO}, eve@example.net` },
    { From: DESK, Subject: 'Contact form', body: 'Email: bo@example.net\nThe pipe burst.' },
    { From: DESK, Subject: 'Fwd: The pipe burst' },
    { From: 'sales@example.com', Subject: 'This one is yours' },
  ])('is unknown, in doubt and not answered with %j', async (fields) => {
    expect(await sorted(fields, { relays: ['www-data@host.example'] })).toMatchObject({
      ...PERSON,
      takesReplies: false,
      doubt: expect.stringContaining('does not name one person'),
    });
  });

  it('is in doubt if the group found it forged', async () => {
    const verdict = { 'X-Original-Authentication-Results': 'mx.google.com; dmarc=fail header.from=example.net' };
    const found = await sorted({ ...GROUP, ...verdict, From: DESK, 'X-Original-From': BO }, { relays: [DESK] });
    expect(found.doubt).toContain('failed DMARC');
  });
});

describe('a sender', () => {
  const isInDoubt = async (verdicts: string[], authservId?: string) => {
    const headers = verdicts.map((verdict) => `Authentication-Results: ${verdict}\r\n`).join('');
    return (await sort(Buffer.concat([Buffer.from(headers), letter()]), { authservId })).doubt !== undefined;
  };
  const pass = 'mx.example.com; spf=pass;\r\n dmarc=pass (p=reject) header.from=example.org';
  const oldMicrosoft = (result: string) => `spf=pass; dmarc=${result} action=none header.from=example.org`;
  const microsoft = (result: string) => `mx.microsoft.com 1; ${oldMicrosoft(result)}`;

  it.each<[string[], string?]>([
    [[]],
    [['any.example; dmarc=none']],
    [['any.example; spf=fail (dmarc=fail) smtp.mailfrom="; dmarc=fail "@example.org']],
    [[pass, 'earlier.example; dmarc=fail']],
    [['other.example; dkim=pass', pass], 'mx.example.com'],
    [[oldMicrosoft('pass')], 'microsoft365'],
    [[microsoft('pass')], 'microsoft365'],
  ])('is believed on %j, trusting %s', async (verdicts, server = undefined) => {
    expect(await isInDoubt(verdicts, server)).toBe(false);
  });

  it.each<[string[], string?]>([
    [['any.example; DMARC=Fail (p=none) header.from=example.org', pass]],
    [['any.example; dkim=none', 'any.example; dmarc=fail']],
    [[oldMicrosoft('fail')]],
    [['other.example; dmarc=fail', pass], 'mx.example.com'],
    [[microsoft('none'), oldMicrosoft('pass')], 'microsoft365'],
    [[], 'mx.example.com'],
    [['mx.example.com; dmarc=fail header.from=example.org', pass], 'mx.example.com'],
    [['mx.example.com; spf=pass', pass], 'mx.example.com'],
    [['mx.example.com.evil.example; dmarc=pass header.from=example.org'], 'mx.example.com'],
    [['mx.example.com; dmarc=pass header.from=evil.example'], 'mx.example.com'],
    [['mx.example.com; spf=pass (; dmarc=pass header.from=example.org )'], 'mx.example.com'],
    [['mx.example.com; spf=pass smtp.mailfrom="; dmarc=pass "@evil.example'], 'mx.example.com'],
  ])('is in doubt on %j, trusting %s', async (verdicts, server = undefined) => {
    expect(await isInDoubt(verdicts, server)).toBe(true);
  });
});

describeShared('the labelled inbox', () => {
  it('has automated mail exactly where its labels say so', async () => {
    const labels = JSON.parse(readFileSync(sharedPath('mail/inbox/labels.json'), 'utf8'));
    for (const [file, { automated = false }] of Object.entries<{ automated?: boolean }>(labels)) {
      const { machineAnswer, bulk } = await sort(readFileSync(sharedPath('mail/inbox', file)));
      expect([file, (machineAnswer ?? bulk) !== undefined]).toEqual([file, automated]);
    }
  });
});
