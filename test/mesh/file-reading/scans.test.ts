import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { degrees, PDFDocument } from 'pdf-lib';
import sharp from 'sharp';
import which from 'which';
import { openMesh } from '../../../src/mesh/open-mesh.js';
import { canReadScans, partsOfFile } from '../../../src/mesh/file-reading/file-parts.js';
import { markedText, READ_FROM_SCAN, textWithScans } from '../../../src/mesh/file-reading/scanned-text.js';
import { HEIC } from '../../support/containers.js';
import { openTestMesh } from '../../support/mesh.js';
import { addBilevelScan, addScan, describeOcr, pictureOf, printed, scanOf, stored } from '../../support/scans.js';
import { node } from '../fixtures.js';

const LINES = ['The boiler in the cellar has been leaking since', 'the morning, and nobody can find the valve.'];
const TEXT = LINES.join(' ');

const read = (name: string, data: Uint8Array | string) => partsOfFile(stored(name, data), { readsScans: true });
const textsOf = async (name: string, data: Uint8Array) =>
  (await read(name, data))?.parts.map(({ markdown }) => markdown);

it('without tesseract, a photo is listed as not read', async () => {
  const [photo, { PATH }] = [await (await pictureOf(...LINES)).png().toBuffer(), process.env];
  process.env.PATH = '';
  try {
    expect(await canReadScans()).toBe(false);
    expect(await read('a.png', photo)).toEqual({ parts: [{ markdown: '', page: 1 }], unreadScans: [1] });
  } finally {
    process.env.PATH = PATH;
  }
});

it('what has only the name of a picture is refused', async () => {
  await expect(read('a.png', 'other.png\n')).rejects.toThrow('it is no PNG');
});

describeOcr('OCR', () => {
  it('lets search find a scan with its page, once the machine has tesseract', async () => {
    const [mesh, { PATH }] = [await openTestMesh(), process.env];
    try {
      await mesh.admin.create(node('Files', 'Space'));
      await mesh.admin.putFile('Files', { name: 'a.pdf', mediaType: 'application/pdf', data: await scanOf(...LINES) });
      process.env.PATH = '';
      await mesh.store.passageIndex.catchUp();
      process.env.PATH = PATH;
      expect(await mesh.admin.unindexed()).toMatchObject([
        { status: 'failed', reason: expect.stringContaining('Install tesseract') },
      ]);
      await (await openMesh({ db: mesh.db })).passageIndex.catchUp();
      expect(await mesh.admin.passages('leaking boilers')).toMatchObject([{ page: 1, text: TEXT, isScanned: true }]);
      expect(await mesh.admin.unindexed()).toEqual([]);
    } finally {
      process.env.PATH = PATH;
      await mesh.close();
    }
  });

  it('reads the scans among the pages of a PDF: turned, stamped, and in strips of CCITT and JBIG2', async () => {
    const [pdf, picture] = [await PDFDocument.load(await printed([['Typed']])), await pictureOf(...LINES)];
    (await addScan(pdf, picture.clone())).setRotation(degrees(180));
    (await addScan(pdf, picture.clone())).drawText('Received today', { x: 40, y: 50, size: 11 });
    await addBilevelScan(pdf, picture, 'CCITTFaxDecode');
    await addBilevelScan(pdf, picture, 'JBIG2Decode');
    expect(await textsOf('a.pdf', await pdf.save())).toEqual(['Typed', TEXT, `${TEXT}\n\nReceived today`, TEXT, TEXT]);
  });

  it.each(['webp', 'gif'] as const)('reads a %s', async (format) => {
    expect(await textsOf(`a.${format}`, await (await pictureOf(...LINES)).toFormat(format).toBuffer())).toEqual([TEXT]);
  });

  it('reads a photo that is stored on its side, with umlauts', async () => {
    const photo = (await pictureOf('Die Tür schließt nicht')).rotate(270).withMetadata({ orientation: 6 });
    expect(await textsOf('a.jpg', await photo.jpeg().toBuffer())).toEqual(['Die Tür schließt nicht']);
  });

  it('reads a page that was photographed askew', async () => {
    const photo = (await pictureOf(...LINES)).rotate(7, { background: 'grey' });
    expect(await textsOf('a.jpg', await photo.jpeg().toBuffer())).toEqual([TEXT]);
  });

  it('reads each page of a TIFF, and says which were past the limit', async () => {
    const pages = await Promise.all(
      ['First delivery', 'Second delivery'].map(async (text) => (await pictureOf(text)).png().toBuffer()),
    );
    const tiff = await sharp(pages, { join: { animated: true } })
      .tiff({ compression: 'lzw' })
      .toBuffer();
    expect(markedText(await textWithScans(stored('a.tif', tiff), { maxPages: 1, seconds: 60 }))).toBe(
      `${READ_FROM_SCAN}\n\n(Scanned pages that were not read: 2. Asking again may give more.)\n\nFirst delivery`,
    );
    expect(await textsOf('a.tif', tiff)).toEqual(['First delivery', 'Second delivery']);
  });

  it('finds no text in a photo that has none', async () => {
    const grain = Uint8Array.from({ length: 90 * 60 }, (_, place) => (Math.sin(place) * 1e6) & 255);
    const gravel = sharp(grain, { raw: { width: 90, height: 60, channels: 1 } }).resize(500);
    const nothing = { parts: [{ markdown: '', page: 1 }], unreadScans: [] };
    expect([await read('a.jpg', await gravel.jpeg().toBuffer()), await read('a.heic', HEIC)]).toEqual([
      nothing,
      nothing,
    ]);
  });

  it('refuses a picture that is cut off, or has too many pixels', async () => {
    const png = await (await pictureOf(...LINES)).png().toBuffer();
    await expect(read('a.png', png.subarray(0, 2000))).rejects.toThrow('damaged');
    const jpeg = await sharp(png).jpeg().toBuffer();
    jpeg.fill(0x40, jpeg.indexOf('ffc0', 0, 'hex') + 5, jpeg.indexOf('ffc0', 0, 'hex') + 9);
    await expect(read('a.jpg', jpeg)).rejects.toThrow('120 megapixels');
  });

  it('reads a page once, even if the first who asked has given up, and shows tesseract no secrets', async () => {
    const scan = stored('a.png', await (await pictureOf('Patience pays')).png().toBuffer());
    const [folder, { PATH }] = [await mkdtemp(join(tmpdir(), 'ocr-')), process.env];
    const spy = `#!/bin/sh\necho "$* [$OMP_THREAD_LIMIT] [$OCR_TEST_SECRET]" >> ${folder}/calls\nexec ${which.sync('tesseract')} "$@"`;
    await writeFile(join(folder, 'tesseract'), spy, { mode: 0o755 });
    Object.assign(process.env, { PATH: folder, OCR_TEST_SECRET: 'secret' });
    try {
      const within = (seconds: number) => textWithScans(scan, { maxPages: 1, seconds });
      await canReadScans();
      expect(await within(0.05)).toMatchObject({ text: undefined, unread: [1] });
      expect([(await within(60)).text, (await within(60)).text]).toEqual(['Patience pays', 'Patience pays']);
      const calls = (await readFile(join(folder, 'calls'), 'utf8')).split('\n');
      expect(calls.filter((call) => call.includes('eng+'))).toEqual([expect.stringMatching(/\[1\] \[\]$/)]);
    } finally {
      process.env.PATH = PATH;
      delete process.env.OCR_TEST_SECRET;
      await rm(folder, { recursive: true });
    }
  });

  it('keeps a label of a form beside its value', async () => {
    const form = [
      ['Tenant', 'Ada Jones'],
      ['Flat', 'Ground floor'],
      ['Fault', 'Broken window'],
    ].flatMap((cells, row) => cells.map((text, column) => ({ text, x: 40 + 170 * column, y: 40 + 24 * row })));
    expect(await textsOf('a.pdf', await scanOf(...form))).toEqual([
      '| Tenant | Ada Jones |\n| --- | --- |\n| Flat | Ground floor |\n| Fault | Broken window |',
    ]);
  });
});
