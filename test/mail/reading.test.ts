import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { automatedKind } from '../../src/mail/reading/automated.js';
import { passesDmarc } from '../../src/mail/reading/dmarc.js';
import { readMessage } from '../../src/mail/reading/message.js';
import { letter, multipart, part } from '../support/letter.js';
import { describeShared, sharedPath } from '../support/shared.js';

type Fields = Parameters<typeof letter>[0];

const read = (fields: Fields) => readMessage(letter(fields));
const textOfHtml = async (html: string) => (await read({ 'Content-Type': 'text/html', body: html })).body;

describe('the text of a message', () => {
  it('comes from the HTML when the plain part is blank or missing', async () => {
    const html = part('text/html', '<table><tr><td>Order</td><td>17</td></tr><tr><td>Caf&eacute;</td></tr></table>');
    expect((await read(multipart('alternative', html))).body).toMatch(/^Order 17\s*\nCafé$/);
    expect((await read(multipart('alternative', part('text/plain', ' '), html))).body).toContain('Order 17');
  });

  it.each([
    '<div style="DISPLAY : none !important">secret</div>',
    '<p hidden>secret</p>',
    '<span style="font-size:0">secret</span>',
    '<span style="font-size:1px"><b>secret</b></span>',
    '<span style="visibility:hidden">secret</span>',
    '<span style="opacity:0">secret</span>',
    '<span style="color:#FFF">secret</span>',
    '<font color="white">secret</font>',
    '<div style="background:#123456"><i style="color:rgb(18, 52, 86)">secret</i></div>',
    '<div style="max-height:0;overflow:hidden">secret</div>',
    '<div style="position:absolute;left:-9999px">secret</div>',
    '<style>p.a, .b { display: none }</style><div class="b">secret</div>',
    '<!-- secret --><script>secret</script><title>secret</title>',
  ])('leaves out %s', async (html) => {
    expect(await textOfHtml(`<p>Shown</p>${html}`)).toBe('Shown');
  });

  it.each([
    '<div style="font-size:0"><p style="font-size:14px">Shown</p></div>',
    '<table bgcolor="#003366"><tr><td style="color:white">Shown</td></tr></table>',
    '<style>@media (max-width:600px) { .a { color: red } .b { display: none } }</style><p class="b">Shown</p>',
  ])('keeps %s', async (html) => {
    expect(await textOfHtml(html)).toBe('Shown');
  });

  it('leaves out hidden text of an HTML part that follows a plain one', async () => {
    const html = part('text/html', '<p>Second</p><p style="display:none">secret words</p>');
    expect((await read(multipart('mixed', part('text/plain', 'First'), html))).body).toMatch(/^First\s+Second$/);
  });

  it('includes an attached message, and lists its files', async () => {
    const file = part('text/csv; name=rows.csv', 'a,b');
    const inner = letter({ From: 'bo@example.net', ...multipart('mixed', part('text/plain', 'Inner text'), file) });
    const attached = part('message/rfc822', inner, 'Content-Disposition: attachment; filename=mail.eml');
    const { body, parts, from } = await read(multipart('mixed', part('text/plain', 'See this.'), attached));
    expect(body).toMatch(/^See this\.[^]*From: bo@example.net[^]*Inner text$/);
    expect(parts.map(({ name }) => name)).toEqual(['mail.eml', 'rows.csv']);
    expect(from).toBe('ada@example.org');
  });

  it('keeps a named text file apart from the body, also when it is marked inline', async () => {
    const file = part('text/plain; name=rows.csv', 'a,b', 'Content-Disposition: inline');
    const { body, parts } = await read(
      multipart('mixed', part('text/plain', 'Before'), file, part('text/plain', 'After')),
    );
    expect(body).toMatch(/^Before\s+After$/);
    expect(parts).toMatchObject([{ name: 'rows.csv' }]);
  });

  it('is decoded by its charset, without NUL', async () => {
    const head = letter({ 'Content-Type': 'text/plain; charset=iso-8859-2', Subject: '=?utf-8?q?a=00b?=', body: '' });
    const message = await readMessage(Buffer.concat([head, Buffer.from([0xb3, 0x00, 0xf3, 0x64, 0xbc])]));
    expect(message).toMatchObject({ subject: 'ab', body: 'łódź' });
  });

  it('is read past a large inline image, and says so where hostile nesting ends it', async () => {
    expect(await textOfHtml(`<img src="data:,${'A'.repeat(3_000_000)}">a &lt;b&gt;<br>c`)).toBe('a <b>\nc');
    expect(await textOfHtml(`Start${'<div>'.repeat(100_000)}`)).toMatch(/^Start\s+\[The HTML is too long/);
  });

  it('is found when lines end in a carriage return', async () => {
    expect((await readMessage(Buffer.from(letter().toString().replaceAll('\n', '')))).body).toBe('Hello.');
  });

  it('is found after a byte order mark', async () => {
    expect((await readMessage(Buffer.concat([Buffer.from('\ufeff\r\n'), letter()]))).from).toBe('ada@example.org');
  });
});

describe('the date of a message', () => {
  it.each([
    ['Tue, 10 Mar 2026 23:30:00 -0800', '2026-03-10T23:30:00-08:00'],
    ['3 Mar 2026 00:10 +0530 (IST)', '2026-03-03T00:10:00+05:30'],
    ['Tue, 10 Mar 2026 09:00:00 EST', '2026-03-10T09:00:00-05:00'],
    ['Tue, 10 Mar 26 09:00:00 GMT', '2026-03-10T09:00:00+00:00'],
    ['Mon, 10 Mar 2026 09:00:00 +0100', '2026-03-10T09:00:00+01:00'],
    ['Tue Mar 10 09:00:00 2026', '2026-03-10T09:00:00+00:00'],
    ['2026-03-10T09:00:00+02:00', '2026-03-10T09:00:00+02:00'],
    ['soon', undefined],
  ])('%s is %s', async (header, date) => {
    expect((await read({ Date: header })).date).toBe(date);
  });
});

describe('the fingerprint of a message', () => {
  const withFile = (rows: string) => ({
    'Message-ID': '<one@example.org>',
    ...multipart('mixed', part('text/plain', 'One\r\nTwo'), part('text/csv; name=a.csv', rows)),
  });

  it('ignores line endings and headers added on the way, and nothing else', async () => {
    const { fingerprint } = await read(withFile('a\r\nb'));
    const relayed = `Received: by relay\n${letter(withFile('a\r\nb')).toString().replaceAll('\r\n', '\n')}`;
    expect((await readMessage(Buffer.from(relayed))).fingerprint).toBe(fingerprint);
    expect((await read(withFile('a\r\nc'))).fingerprint).not.toBe(fingerprint);
    expect((await read({ ...withFile('a\r\nb'), From: 'eve@example.org' })).fingerprint).not.toBe(fingerprint);
  });
});

describe('automated mail', () => {
  const kindOf = async (fields: Fields) => automatedKind(await read(fields), ['desk@example.com']);

  it.each<Fields>([
    { 'Auto-Submitted': 'auto-generated' },
    { 'Return-Path': '<>' },
    { 'List-Id': '<news.example.org>' },
    { Precedence: 'junk' },
    { 'X-Autoreply': 'yes' },
    { 'Content-Type': 'multipart/report; boundary=b' },
    { From: 'MAILER-DAEMON@example.org' },
    { From: 'billing-noreply@example.org' },
    { From: 'ne-pas-repondre@example.org' },
    { From: 'Desk <DESK@example.com>' },
    { From: 'postmaster@example.org', Subject: 'Unzustellbar: Ihre Anfrage' },
    { From: 'mail@example.org', Subject: 'Delivery failure', body: 'The server said: 550 5.1.1 unknown' },
    { Subject: 'Automatic reply: Your order' },
    { Subject: '[EXTERNAL] Automatische Antwort: Ihre Anfrage' },
    { Subject: 'Abwesenheitsnotiz' },
    { 'X-Auto-Response-Suppress': 'All' },
    { Subject: 'failure notice', body: "This is the qmail-send program. I wasn't able to deliver your message." },
    { Subject: 'Gelesen: Ihre Bestellung', body: 'Ihre Nachricht\n\nAn: Ada\n\nwurde am Montag gelesen.' },
    { Subject: 'Recall: Order 7', body: 'Ada would like to recall the message, "Order 7".' },
    { body: '##- Please type your reply above this line -##\nYour request (4711) has been received.' },
    { Subject: 'Réponse automatique : votre demande' },
    { Subject: 'Respuesta automática: su pedido' },
    { Subject: 'Out of Office', body: 'I am out of the office until Monday.' },
    { Subject: 'Out of office: Re: Your order', body: 'Back on Monday.' },
    { Subject: 'Absent jusqu’au 3 mars', body: 'Je suis absent du bureau.' },
    { Subject: 'Fuera de la oficina', body: 'Estaré fuera de la oficina hasta el lunes.' },
    { Subject: 'Re: Your order', body: "I'm away until 3 May with limited access to email." },
    { Subject: 'AW: Ihre Anfrage', body: 'Ich bin bis 3.5. nicht im Büro. Ihre Mail wird nicht weitergeleitet.' },
    { Subject: '[#771] Received', body: 'A ticket is open.\nThis is an automated\nmessage.' },
    { body: 'Ceci est un message automatique, merci de ne pas y répondre.' },
  ])('includes %j', async (fields) => {
    expect(await kindOf(fields)).toBeDefined();
  });

  it.each<Fields>([
    { 'Auto-Submitted': 'no' },
    { 'X-Auto-Response-Suppress': 'DR, OOF, AutoReply' },
    { From: 'bruno.reply@example.org' },
    { From: 'postmaster@example.org' },
    { Subject: 'Delivery failure', body: 'My parcel never came.' },
    { Subject: 'Automatic gate broken' },
    { Subject: 'Rappel : facture impayée', body: 'Votre message est resté sans suite.' },
    { Subject: 'Recall: brake hoses', body: 'Is my car part of the recall?' },
    { Subject: 'Out of office: laptop stolen', body: 'It was taken from the car.' },
    { Subject: 'Re: Automatic reply: Your order', body: 'Is anyone there?' },
    { Subject: 'Fwd: Undeliverable: Order', body: 'I got this: 550 5.1.1 user unknown' },
    { Subject: 'Re: Your order', body: 'I am away until Monday with limited access to email. It is ORD-2026-17.' },
    { Subject: 'Re: Your order', body: 'It happened on 3 May. I am on holiday next week with no access to email.' },
    { body: 'The pipe burst on Monday.\n\nI am away from Friday and will reply when I return.' },
    { body: 'Ich bin im Urlaub und mir wurde der Koffer gestohlen.' },
    { Subject: 'Re: Received', body: 'Any news?\n\n> This is an automatic reply.' },
    { Subject: 'AW: Eingang', body: 'Und nun?\n\nVon: Desk\n\nDies ist eine automatische Antwort.' },
    { body: 'I hope that this is an automatic reply no longer.' },
  ])('does not include %j', async (fields) => {
    expect(await kindOf(fields)).toBeUndefined();
  });
});

describe('DMARC', () => {
  const passes = async (verdicts: string[], server = 'mx.example.com') => {
    const headers = verdicts.map((verdict) => `Authentication-Results: ${verdict}\r\n`).join('');
    return passesDmarc(await readMessage(Buffer.concat([Buffer.from(headers), letter()])), server);
  };
  const pass = 'mx.example.com; spf=pass;\r\n dmarc=pass (p=reject) header.from=example.org';

  it('passes on the verdict of the configured server', async () => {
    expect(await passes(['other.example; dmarc=fail', pass])).toBe(true);
    expect(await passes(['spf=pass; dmarc=pass action=none header.from=example.org'], 'microsoft365')).toBe(true);
  });

  it.each([
    [[]],
    [['mx.example.com; dmarc=fail header.from=example.org', pass]],
    [['mx.example.com; spf=pass', pass]],
    [['mx.example.com.evil.example; dmarc=pass header.from=example.org']],
    [['mx.example.com; dmarc=pass header.from=evil.example']],
    [['mx.example.com; spf=pass (; dmarc=pass header.from=example.org )']],
    [['mx.example.com; spf=pass smtp.mailfrom="; dmarc=pass "@evil.example']],
  ])('fails on %j', async (verdicts) => {
    expect(await passes(verdicts)).toBe(false);
  });
});

describeShared('the labelled inbox', () => {
  it('has automated mail exactly where its labels say so', async () => {
    const labels = JSON.parse(readFileSync(sharedPath('mail/inbox/labels.json'), 'utf8'));
    for (const [file, { automated = false }] of Object.entries<{ automated?: boolean }>(labels)) {
      const message = await readMessage(readFileSync(sharedPath('mail/inbox', file)));
      expect([file, automatedKind(message, []) !== undefined]).toEqual([file, automated]);
    }
  });
});
