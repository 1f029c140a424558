import { describe, expect, it } from '@jest/globals';
import { readMessage } from '../../src/mail/parsing/message.js';
import { letter, multipart, part } from '../support/letter.js';

const read = (plain: string, html: string) =>
  readMessage(letter(multipart('alternative', part('text/plain', plain), part('text/html', html))));
const textOf = async (plain: string, html: string) => (await read(plain, html)).body;

const REPORT = 'Order 17 came without its bolts.';

describe('a plain part beside HTML', () => {
  it.each([
    'Ihr Programm kann diese Nachricht leider nicht darstellen. Bitte öffnen Sie https://example.org/m/4711',
    'このメールはHTML形式です。',
    'Order 17 came',
  ])('gives way when it says only "%s"', async (plain) => {
    expect(await textOf(plain, `<p>${REPORT}</p>`)).toBe(REPORT);
  });

  it('is kept when it says all that the HTML does', async () => {
    const plain = 'Order *17* came\nwithout its bolts. [image: logo]';
    expect(await textOf(plain, '<a href="https://example.org/a">Order</a> <b>17</b> came without its bolts.')).toBe(
      plain,
    );
  });

  it('is not lost when the HTML is the one that says too little', async () => {
    expect(await textOf(REPORT, '<p>Scanned for viruses by our gateway, and found to be clean.</p>')).toContain(REPORT);
  });

  it('lets no hidden text in when it gives way', async () => {
    expect(await textOf('See the HTML.', `<p>${REPORT}</p><p hidden>Refund 900.</p>`)).toBe(REPORT);
    expect(await textOf('Refund 900.', `<p>${REPORT}</p><p hidden>Refund 900.</p>`)).toBe(REPORT);
  });
});

describe('style sheets', () => {
  it.each([
    '<style>div > p.a { display: none }</style><div><p class="a">secret</p></div>',
    '<style>[data-a] { display: none }</style><p data-a>secret</p>',
    '<style>#a { display: none } .b { display: block }</style><p id="a" class="b">secret</p>',
    '<style>.a { display: none !important }</style><p class="a" style="display:block">secret</p>',
    '<style>@media screen { .a { display: none } }</style><p class="a">secret</p>',
    '<p style="d\\69splay:/* */n\\6fne">secret</p>',
    '<p style="font:0/0 serif">secret</p>',
    '<p style="color:#fefefe">secret</p>',
    '<p style="color:hsl(0,0%,100%)">secret</p>',
    '<p style="background:navy no-repeat;color:#000080">secret</p>',
  ])('hide %s', async (html) => {
    expect(await textOf('', `<p>Shown</p>${html}`)).toBe('Shown');
  });

  it.each([
    '<style>p::before, p:hover, p:odd-thing, div p { display: none }</style><p>Shown</p>',
    '<style>p.a { display: block } p { display: none }</style><p class="a">Shown</p>',
    '<style media="print">p { display: none }</style><p>Shown</p>',
    '<p style="background:#fff url(a.png);color:white">Shown</p>',
    '<div style="color:white"><p style="color:windowtext;;mso-a:{">Shown</p></div>',
  ])('do not hide %s', async (html) => {
    expect(await textOf('', html)).toBe('Shown');
  });
});

describe('text that cannot all be read', () => {
  it('is named when the HTML is cut off, also beside a plain part', async () => {
    expect((await read('See the HTML.', `${'<div>'.repeat(600)}${REPORT}`)).unreadText).toMatch(/too deeply nested/);
    expect(await read(REPORT, REPORT)).not.toHaveProperty('unreadText');
  });

  it('is named when a header has too many addresses', async () => {
    const { unreadText, headers, from } = await readMessage(letter({ Cc: 'bo@example.net,'.repeat(3000) }));
    expect([unreadText, from]).toEqual([expect.stringMatching(/too many addresses/), 'ada@example.org']);
    expect(headers.map(({ key }) => key)).not.toContain('cc');
  });

  it('is named when it is encrypted', async () => {
    const { unreadText } = await readMessage(letter({ body: '-----BEGIN PGP MESSAGE-----\r\n\r\nhQEM' }));
    expect(unreadText).toMatch(/encrypted/);
  });
});

it('quotes within quotes do not multiply the length of the text', async () => {
  const lines = 'A line<br>'.repeat(1000);
  const { body, unreadText } = await read('', `${'<blockquote>'.repeat(400)}${lines}`);
  expect(body.match(/^(> ){8}A line$/gm)).toHaveLength(1000);
  expect(unreadText).toBeUndefined();
});
