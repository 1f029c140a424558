import { describe, expect, it } from '@jest/globals';
import { strToU8, zipSync } from 'fflate';
import { PDFDocument } from 'pdf-lib';
import { readPdf } from '../../../src/mesh/file-reading/documents.js';
import { partsOfFile } from '../../../src/mesh/file-reading/file-parts.js';
import { addScan, encrypted, pictureOf, printed, stored, type Printed } from '../../support/scans.js';

const read = (...file: Parameters<typeof stored>) => partsOfFile(stored(...file), { readsScans: false });
const textsOf = async (...file: Parameters<typeof stored>) =>
  (await read(...file))?.parts.map(({ markdown }) => markdown);
const pagesOf = async (...pages: Printed[][]) => textsOf('a.pdf', await printed(pages));
const row = (y: number, ...cells: string[]) => cells.map((text, place) => ({ text, y, x: 40 + 150 * place }));

describe('a PDF', () => {
  it('has headings by size and weight, whole paragraphs, and an item to a line', async () => {
    const page = [
      { text: 'House rules', size: 20, y: 200 },
      { text: 'Quiet hours', isBold: true, y: 240 },
      'Tenants keep quiet after ten, and any long-term arrange-',
      'ment with the neighbours is made in writing. A long-',
      'term guest counts as a tenant, from the first day on.',
      { text: '• No drums', y: 310 },
      '• No drills',
      { text: 'Caretaker: Ada Jones, on the ground floor, second door', y: 360 },
      'Phone: 555 0100',
    ];
    expect(await pagesOf(page)).toEqual([
      '# House rules\n\n## Quiet hours\n\n' +
        'Tenants keep quiet after ten, and any long-term arrangement with the neighbours is made in writing. ' +
        'A long-term guest counts as a tenant, from the first day on.\n\n- No drums\n- No drills\n\n' +
        'Caretaker: Ada Jones, on the ground floor, second door\nPhone: 555 0100',
    ]);
  });

  it('loses its running header, footer and page numbers, and keeps what differs from page to page', async () => {
    const page = (number: number) => [
      { text: 'Acme handbook', y: 30 },
      { text: `Order ${4710 + number}`, y: 80 },
      { text: `Revised in May, page ${number} of 3`, y: 800 },
    ];
    expect(await pagesOf(page(1), page(2), page(3))).toEqual(['Order 4711', 'Order 4712', 'Order 4713']);
    expect(await pagesOf(['Alone', { text: '- 7 -', y: 800 }])).toEqual(['Alone']);
  });

  it('keeps each row of a table on one line, with cells that wrap or are empty', async () => {
    const wrapped = [
      { text: 'Door with', y: 240 },
      'a frame',
      { text: 'Oak or', x: 190, y: 240 },
      { text: 'ash', x: 190 },
    ];
    const page = [
      ...row(200, 'Part', 'Wood', 'Price'),
      ...row(220, 'Hinge', '', '4'),
      ...wrapped,
      ...row(240, '', '', '90'),
    ];
    expect(await pagesOf(page)).toEqual([
      '| Part | Wood | Price |\n| --- | --- | --- |\n| Hinge |  | 4 |\n| Door with a frame | Oak or ash | 90 |',
    ]);
  });

  it('follows a sentence from one column to the next, and takes no stretched line for a table', async () => {
    const left = Array<string>(8).fill('and so on and so forth, and so on and on');
    const stretched = ['one', 'one', 'one', 'one'].map((text, place) => ({ text, x: 40 + 59 * place, y: 152 }));
    const [text] = (await pagesOf([...left, ...stretched, { text: 'until it ends.', x: 300, y: 40 }]))!;
    expect(text).toBe(`${left.join(' ')} one one one one until it ends.`);
  });

  it('lists the pages that are pictures, with or without a stamp, and no page that is empty or has a logo', async () => {
    const pdf = await PDFDocument.load(await printed([['Cover'], []]));
    const picture = await pictureOf('Scanned');
    pdf.getPage(0).drawImage(await pdf.embedPng(await picture.png().toBuffer()), { width: 90, height: 40 });
    await addScan(pdf, picture);
    (await addScan(pdf, picture)).drawText('Received 3 May', { x: 20, y: 20, size: 9 });
    expect(await read('a.pdf', await pdf.save())).toEqual({
      parts: ['# Cover', '', '', 'Received 3 May'].map((markdown, place) => ({ markdown, page: place + 1 })),
      unreadScans: [3, 4],
    });
  });

  it('is read if it only forbids copying, and refused if it needs a password', async () => {
    const pdf = await printed([['Terms']]);
    const restricted = await encrypted(pdf, '');
    expect([(await readPdf(restricted)).isEncrypted, await textsOf('a.pdf', restricted)]).toEqual([true, ['Terms']]);
    await expect(read('a.pdf', await encrypted(pdf, 'secret'))).rejects.toThrow('needs a password');
  });

  it('is refused if it is damaged, or has too many pages', async () => {
    await expect(read('a.pdf', '%PDF-1.4 and no more')).rejects.toThrow(/'a\.pdf'.*damaged/);
    await expect(read('a.pdf', await printed(Array(2001).fill([])))).rejects.toThrow('more than 2,000 pages');
  });
});

it('a DOCX has its headings, lists and tables', async () => {
  const ns = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"';
  const p = (text: string, properties = '') => `<w:p><w:pPr>${properties}</w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;
  const tr = (...cells: string[]) => `<w:tr>${cells.map((cell) => `<w:tc>${p(cell)}</w:tc>`).join('')}</w:tr>`;
  const item = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>';
  const body = `${p('Preise', '<w:pStyle w:val="berschrift2"/>')}${p('Netto', item)}<w:tbl>${tr('Teil', 'Euro')}${tr('Tür', '90')}</w:tbl>`;
  const docx = zipSync({
    'word/document.xml': strToU8(`<w:document ${ns}><w:body>${body}</w:body></w:document>`),
    'word/styles.xml': strToU8(
      `<w:styles ${ns}><w:style w:type="paragraph" w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style></w:styles>`,
    ),
    'word/numbering.xml': strToU8(
      `<w:numbering ${ns}><w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/></w:lvl></w:abstractNum>` +
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>',
    ),
  });
  expect(await textsOf('a.docx', docx)).toEqual([
    '## Preise\n\n- Netto\n\n| Teil | Euro |\n| --- | --- |\n| Tür | 90 |',
  ]);
});

const PRICES = '| Part | Price |\n| --- | --- |\n| Door | 1,50 |';

it.each([
  ['a.csv', 'Part,Price\nDoor,"1,50"\n', [PRICES]],
  ['a.csv', 'sep=;\r\nPrices, net;;\r\n;;\r\nPart;Price;\r\nDoor;1,50;\r\n', [`Prices, net\n\n${PRICES}`]],
  ['a.tsv', 'Part\tPrice\nDoor\t1,50', [PRICES]],
  ['a.xls', 'Part;Price\nDoor;1,50', [PRICES]],
  [
    'a.html',
    '<style>p{}</style><script>go()</script><table><tr><td><h2>Our <i>prices</i></h2><td>Net' +
      '<table><tr><th>Part<th>Price<tr><td><p>Door</p><td>1,50</table></table>',
    [`## Our prices\n\nNet\n\n${PRICES}`],
  ],
  ['a.md', '# One\r\n\r\nTwo', ['# One\n\nTwo']],
  ['a.txt', 'One\fTwo\f', ['One', 'Two']],
])('%s becomes Markdown: %j', async (name, text, expected) => {
  expect(await textsOf(name, text)).toEqual(expected);
});

it('a list with an open quotation mark is refused, with the row', async () => {
  await expect(read('a.csv', 'Part,Price\n"Door,1\nHinge,2')).rejects.toThrow('Row 2 has a quotation mark');
});

it.each(['a.json', 'a.xml', 'a.py', 'a.ts', 'a.eml', 'a.svg'])(
  '%s is no prose, even if it is declared as text',
  async (name) => {
    expect(await read(name, 'words', 'text/plain')).toBeUndefined();
  },
);
