import { describe, expect, it } from '@jest/globals';
import { readMessage } from '../../src/mail/parsing/message.js';
import { letter, multipart, part } from '../support/letter.js';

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
