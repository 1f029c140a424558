import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { readMessage, type Message } from '../../src/mail/parsing/message.js';
import { attachment, compoundFile, HEIC, letterWith } from '../support/containers.js';
import { msg, pkcs7, storedRtf, tnef, zip } from '../support/containers.js';
import { letter, multipart, part } from '../support/letter.js';
import { describeShared, sharedPath } from '../support/shared.js';

const [SUBJECT, HEADERS, SENDER, BODY, RTF, HTML] = [0x37, 0x7d, 0xc1f, 0x1000, 0x1009, 0x1013];
const LIST = 'order,item,count\r\n17,bolts,4\r\n18,nuts,9\r\n';
const PDF = '%PDF-1.4\n1 0 obj\n<<>>\nendobj\n';

const readWith = (...attachments: string[]) => readMessage(letterWith('See this.', ...attachments));
const textOf = async (winmail: Buffer) => (await readMessage(letterWith('', attachment('winmail.dat', winmail)))).body;
const filesOf = ({ parts }: Message) =>
  parts.map(({ name, unreadable, isUnpacked }) =>
    `${name}${isUnpacked ? ' (unpacked)' : ''} ${unreadable ?? ''}`.trim(),
  );

describe('a zip file', () => {
  it('gives its files, without folders and what macOS adds', async () => {
    const archive = zip({
      'März/': '',
      'März/Aufträge.csv': LIST,
      '__MACOSX/März/._Aufträge.csv': 'x',
      '.DS_Store': 'x',
    });
    const message = await readWith(attachment('orders.ZIP', archive, 'Application/X-Zip-Compressed'));
    expect(filesOf(message)).toEqual(['orders.ZIP (unpacked)', 'Aufträge.csv']);
    expect(message.parts[1]).toEqual({ name: 'Aufträge.csv', mediaType: 'text/csv', data: Buffer.from(LIST) });
  });

  it('does not count as a list under the name of one', async () => {
    const message = await readWith(attachment('orders.csv', zip({ 'a.csv': LIST }), 'text/csv'));
    expect(filesOf(message)).toEqual(['orders.zip (unpacked)', 'a.csv']);
  });

  it('is not opened when it is a document', async () => {
    const sheet = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet';
    const workbook = zip({
      '[Content_Types].xml': `<Override ContentType="${sheet}.main+xml"/>`,
      'xl/workbook.xml': '',
    });
    const text = zip({ mimetype: 'application/vnd.oasis.opendocument.text', 'content.xml': '<a/>' });
    const message = await readWith(attachment('orders', workbook, 'application/zip'), attachment('note.odt', text));
    expect(filesOf(message)).toEqual(['orders.xlsx', 'note.odt']);
    expect(message.parts[0]?.mediaType).toBe(sheet);
  });
});

describe('winmail.dat', () => {
  it('gives its files by their long names, and its text only once', async () => {
    const winmail = tnef({ [BODY]: 'See this.\r\n' }, { 'Zamówienia z marca.csv': LIST });
    const message = await readWith(attachment('WINMAIL.DAT', winmail, 'application/ms-tnef'));
    expect(message.body).toBe('See this.');
    expect(filesOf(message)).toEqual(['WINMAIL.DAT (unpacked)', 'Zamówienia z marca.csv']);
  });

  it.each([
    ['HTML', { [HTML]: Buffer.from('<p>Caf\xe9 17</p><p hidden>secret</p>', 'latin1') }],
    ['HTML in RTF', { [RTF]: storedRtf("{\\rtf1\\ansi\\fromhtml1{\\*\\htmltag <p>}Caf\\'e9 17{\\*\\htmltag </p>}}") }],
    ['text in RTF', { [RTF]: storedRtf("{\\rtf1\\ansi\\fromtext Caf\\'e9 17\\par}") }],
    [
      'rich text',
      { [RTF]: storedRtf("{\\rtf1\\ansi{\\fonttbl{\\f0 Arial;}}{\\pict 0a1b}Caf\\u233\\'e9{\\v secret} 17\\par}") },
    ],
  ])('gives a text that it has only as %s', async (_, properties) => {
    expect(await textOf(tnef(properties))).toBe('Café 17');
  });

  it('does not let its hidden text in by the plain part beside it', async () => {
    const winmail = tnef({ [HTML]: Buffer.from('<p>Shown</p><p hidden>secret</p>') });
    expect((await readMessage(letterWith('Shown secret', attachment('winmail.dat', winmail)))).body).toBe('Shown');
  });

  it('gives a message within it as a forwarded one', async () => {
    const inner = tnef({ [SUBJECT]: 'Bolts', [SENDER]: 'bo@example.net', [BODY]: 'Inner text' });
    expect(await textOf(tnef({ [BODY]: 'Outer text' }, {}, inner))).toBe(
      'Outer text\n\n---------- Forwarded message ----------\nFrom: bo@example.net\nSubject: Bolts\n\nInner text',
    );
  });
});

describe('an attached message', () => {
  const date = 'Mon, 9 Mar 2026 23:30:00 -0500';
  const eml = letter({
    From: 'bo@example.net',
    Subject: 'Bolts',
    Date: date,
    ...multipart('mixed', part('text/plain', 'Inner text'), attachment('a.csv', LIST)),
  });
  const properties = {
    [SUBJECT]: 'Bolts',
    [SENDER]: 'bo@example.net',
    [HEADERS]: `Date: ${date}`,
    [BODY]: 'Inner text',
  };

  it.each([
    ['Bolts.eml', 'Bolts.eml', 'message/rfc822', eml],
    ['Bolts', 'Bolts.eml', 'application/octet-stream', eml],
    ['Bolts.EML', 'Bolts.EML', 'text/plain', eml],
    ['Bolts.MSG', 'Bolts.MSG', 'application/octet-stream', msg(properties, { 'a.csv': LIST })],
    ['Bolts', 'Bolts.msg', 'message/rfc822', msg(properties, { 'a.csv': LIST })],
  ])('is read as %s, kept as %s, when it is sent as %s', async (name, kept, type, data) => {
    const message = await readWith(attachment(name, data, type));
    expect(message.body).toBe(
      'See this.\n\n---------- Forwarded message ----------\nFrom: bo@example.net\nDate: 2026-03-09T23:30:00-05:00\nSubject: Bolts\n\nInner text',
    );
    expect(filesOf(message)).toEqual([`${kept} (unpacked)`, 'a.csv']);
  });
});

describe('signed mail', () => {
  it('gives the text and files that were signed', async () => {
    const { body, ...headers } = multipart('mixed', part('text/plain', 'Signed text'), attachment('a.csv', LIST));
    const message = await readMessage(
      letter({
        'Content-Type': 'application/x-pkcs7-mime; name=smime.p7m',
        'Content-Transfer-Encoding': 'base64',
        body: pkcs7(part(headers['Content-Type']!, body!)).toString('base64'),
      }),
    );
    expect(message.body).toBe('Signed text');
    expect(filesOf(message)).toEqual(['smime.p7m (unpacked)', 'a.csv']);
  });

  it('gives a single signed file, and takes a signature for no file of its own', async () => {
    const message = await readWith(
      attachment('bill.pdf.p7m', pkcs7(PDF)),
      attachment('smime.p7s', pkcs7()),
      attachment('signature.asc', '-----BEGIN PGP SIGNATURE-----', 'application/pgp-signature'),
    );
    expect(filesOf(message)).toEqual([
      'bill.pdf.p7m (unpacked)',
      'smime.p7s (unpacked)',
      'signature.asc (unpacked)',
      'bill.pdf',
    ]);
  });
});

describe('containers within containers', () => {
  it('are opened in any order', async () => {
    const signed = pkcs7(attachment('in.zip', zip({ 'a.csv': LIST })));
    const outlook = msg({ [BODY]: 'Deep text' }, { 'smime.p7m': signed });
    const message = await readWith(attachment('winmail.dat', tnef({}, { 'out.zip': zip({ 'b.msg': outlook }) })));
    expect(message.body).toMatch(/^See this\.[^]*Deep text$/);
    expect(message.parts.filter(({ isUnpacked }) => !isUnpacked)).toMatchObject([{ data: Buffer.from(LIST) }]);
  });

  it('are opened down to a limit, which is then named', async () => {
    let archive = zip({ 'a.csv': LIST });
    for (let layer = 0; layer < 8; layer += 1) archive = zip({ 'in.zip': archive });
    expect(filesOf(await readWith(attachment('in.zip', archive))).slice(5)).toEqual([
      'in.zip (unpacked)',
      'in.zip is packed more than 6 layers deep',
    ]);
  });
});

describe('a file that cannot be opened', () => {
  /** A zip file with other bytes at this offset of its entry in the directory. */
  function zipWith(offset: number, ...bytes: number[]): Buffer {
    const archive = zip({ 'a.csv': LIST.repeat(100) });
    archive.set(bytes, archive.indexOf('PK\x01\x02') + offset);
    return archive;
  }
  const many = Object.fromEntries(Array.from({ length: 1001 }, (_, index) => [`${index}.txt`, '']));

  it.each<[string, string, Buffer | string]>([
    ['locked.zip', 'with a password', zipWith(8, 1)],
    ['odd.zip', 'kind of compression', zipWith(10, 14)],
    ['checksum.zip', 'is damaged', zipWith(16, 1, 2, 3, 4)],
    ['bomb.zip', 'limit of 100 MB', zipWith(24, 0, 0, 0, 0x40)],
    ['understated.zip', 'is damaged', zipWith(24, 9, 0, 0, 0)],
    ['many.zip', '1,000 files', zip(many)],
    ['short.zip', 'is damaged', zip({ 'a.csv': LIST }).subarray(0, 60)],
    ['empty.zip', 'is damaged', ''],
    ['winmail.dat', 'is damaged', tnef({}, { 'a.csv': LIST }).subarray(0, -70)],
    ['short.msg', 'is damaged', msg({ [BODY]: 'Text' }).subarray(0, 600)],
    ['short.p7m', 'is damaged', pkcs7(PDF).subarray(0, 40)],
    ['smime.p7m', 'encrypted with S/MIME', pkcs7('x', '1.2.840.113549.1.7.3')],
    ['encrypted.asc', 'encrypted with PGP', '-----BEGIN PGP MESSAGE-----\n\nhQEM\n'],
    ['orders.csv.gpg', 'encrypted with PGP', Buffer.from('85010c0301', 'hex')],
    ['locked.xlsx', 'with a password', compoundFile({ EncryptedPackage: Buffer.alloc(9) })],
    ['orders.7z', 'a .7z archive', Buffer.from('377abcaf271c0004', 'hex')],
    ['orders.rar', 'a .rar archive', Buffer.from('526172211a070100', 'hex')],
    ['orders.csv.gz', 'a .gz archive', gzipSync(LIST)],
  ])('%s says "%s", and the rest of the mail is read', async (name, why, data) => {
    const { body, parts } = await readWith(attachment(name, data), attachment('good.zip', zip({ 'b.csv': LIST })));
    expect(body).toBe('See this.');
    expect(parts).toMatchObject([
      { name, unreadable: expect.stringContaining(why) },
      { isUnpacked: true },
      { name: 'b.csv' },
    ]);
    expect(parts[0]).not.toHaveProperty('isUnpacked');
  });
});

describe('a file is known by its bytes', () => {
  it.each<[string | undefined, string, string, string, Buffer | string]>([
    ['IMG_0001', 'application/octet-stream', 'IMG_0001.heic', 'image/heic', HEIC],
    ['IMG_0001.jpg', 'image/jpeg', 'IMG_0001.heic', 'image/heic', HEIC],
    ['IMG_0001.HEIC', 'application/octet-stream', 'IMG_0001.HEIC', 'image/heic', HEIC],
    ['Bill 12.03', 'application/octet-stream', 'Bill 12.03.pdf', 'application/pdf', PDF],
    ['bill.bin', 'text/plain', 'bill.pdf', 'application/pdf', PDF],
    [undefined, 'application/octet-stream', 'attachment.pdf', 'application/pdf', PDF],
    ['orders', 'application/octet-stream', 'orders.csv', 'text/csv', LIST],
    ['orders', 'text/csv', 'orders.csv', 'text/csv', 'order\n17'],
    ['orders', 'application/octet-stream', 'orders.json', 'application/json', '[{"order": 17}]'],
    ['orders', 'application/octet-stream', 'orders.xls', 'application/vnd.ms-excel', compoundFile({ Workbook: HEIC })],
    ['cars.csv', 'application/octet-stream', 'cars.csv', 'text/csv', 'BMW,Audi\n1,2'],
    ['notes.txt', 'text/plain', 'notes.txt', 'text/plain', LIST],
    ['notes', 'application/octet-stream', 'notes', 'application/octet-stream', 'Hello, Bo\nThanks, Ada'],
  ])('%s sent as %s is %s, of the type %s', async (name, type, kept, mediaType, data) => {
    const { parts } = await readWith(attachment(name, data, type));
    expect(parts).toEqual([{ name: kept, mediaType, data: Buffer.from(data) }]);
  });
});

describeShared('reported mail', () => {
  it.each([
    ['winmail-list', 'Please find', ['winmail.dat (unpacked)', 'august.csv']],
    ['zip-list', 'Our list', ['august.zip (unpacked)', 'august.csv']],
    ['msg-attached', 'compressor room', ['Leak.msg (unpacked)']],
    ['smime-opaque', 'plate maker', ['smime.p7m (unpacked)']],
    ['plain-part-is-a-stub', 'steriliser', []],
  ])('%s is read', async (name, words, files) => {
    const message = await readMessage(readFileSync(sharedPath('mail/reported', `${name}.eml`)));
    expect(message.body).toContain(words);
    expect(filesOf(message)).toEqual(files);
  });
});
