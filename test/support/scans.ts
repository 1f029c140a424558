// Printed pages, and what scanners and cameras make of them.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { Readable } from 'node:stream';
import { init } from '@embedpdf/pdfium';
import { describe } from '@jest/globals';
import { concatTransformationMatrix, drawObject, PDFDocument, StandardFonts, type PDFPage } from 'pdf-lib';
import { popGraphicsState, pushGraphicsState } from 'pdf-lib';
import sharp, { type Sharp } from 'sharp';
import which from 'which';
import { renderPage } from '../../src/mesh/file-reading/scans/pdf-pictures.js';

export const describeOcr = which.sync('tesseract', { nothrow: true }) ? describe : describe.skip;

export const stored = (name: string, data: Uint8Array | string, mediaType = 'application/octet-stream') => {
  const bytes = Buffer.from(data);
  return { name, mediaType, size: bytes.length, open: () => Readable.from([bytes]) } as never;
};

/** `y` counts from the top, and by default is a line below the last. */
export type Printed = string | { text: string; x?: number; y?: number; size?: number; isBold?: boolean };

export async function printed(pages: Printed[][], [width, height] = [595, 842]) {
  const pdf = await PDFDocument.create();
  const [plain, bold] = [
    pdf.embedStandardFont(StandardFonts.Helvetica),
    pdf.embedStandardFont(StandardFonts.HelveticaBold),
  ];
  for (const lines of pages) {
    const page = pdf.addPage([width, height]);
    let last = 26;
    for (const line of lines) {
      const {
        text,
        x = 40,
        y = last + 14,
        size = 11,
        isBold = false,
      } = typeof line === 'string' ? { text: line } : line;
      page.drawText(text, { x, y: height - y, size, font: isBold ? bold : plain });
      last = y;
    }
  }
  return pdf.save();
}

/** A slip of paper, which is quicker to read than a sheet. */
export const SLIP: [number, number] = [360, 160];

export async function pictureOf(...lines: Printed[]): Promise<Sharp> {
  const size = { width: SLIP[0] * 3, height: SLIP[1] * 3 };
  const { data } = await renderPage(await printed([lines], SLIP), 1, () => size);
  return sharp(
    await sharp(data, { raw: { ...size, channels: 1 } })
      .png()
      .toBuffer(),
  );
}

export async function addScan(pdf: PDFDocument, picture: Sharp): Promise<PDFPage> {
  const image = await pdf.embedJpg(new Uint8Array(await picture.jpeg().toBuffer()));
  const [width, height] = [image.width / 3, image.height / 3];
  const page = pdf.addPage([width, height]);
  page.drawImage(image, { width, height });
  return page;
}

export async function scanOf(...lines: Printed[]) {
  const pdf = await PDFDocument.create();
  await addScan(pdf, await pictureOf(...lines));
  return pdf.save();
}

/** A black and white scan in two strips, which part in the middle of a line. */
export async function addBilevelScan(pdf: PDFDocument, picture: Sharp, filter: 'CCITTFaxDecode' | 'JBIG2Decode') {
  const page = pdf.addPage(SLIP);
  const { width, height: whole } = await picture.metadata();
  for (const [top, height] of [
    [0, 112],
    [112, whole - 112],
  ] as const) {
    const strip = picture.clone().extract({ left: 0, top, width, height }).threshold().toColourspace('b-w');
    const options = { compression: 'ccittfax4', bitdepth: 1, miniswhite: true, tileHeight: 4096 } as const;
    const tiff = await strip.tiff(options).toBuffer();
    const group4 = tiff.subarray(8, tiff.readUInt32LE(4));
    const image = pdf.context.stream(filter === 'JBIG2Decode' ? jbig2Of(group4, width, height) : group4, {
      ...{ Type: 'XObject', Subtype: 'Image', Width: width, Height: height, ImageMask: true, Filter: filter },
      ...(filter === 'CCITTFaxDecode' && { DecodeParms: { K: -1, Columns: width, Rows: height } }),
    });
    const place = concatTransformationMatrix(width / 3, 0, 0, height / 3, 0, (whole - top - height) / 3);
    const name = page.node.newXObject('Strip', pdf.context.register(image));
    page.pushOperators(pushGraphicsState(), place, drawObject(name), popGraphicsState());
  }
}

/** The page's information, and one generic region, which may be coded as a fax is. */
function jbig2Of(group4: Buffer, width: number, height: number): Buffer {
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer).swap32();
  const segment = (number: number, type: number, ...parts: Buffer[]) => {
    const data = Buffer.concat(parts);
    return Buffer.concat([words(number), Buffer.from([type, 0, 1]), words(data.length), data]);
  };
  const size = words(width, height, 0, 0);
  return Buffer.concat([segment(0, 48, size, Buffer.alloc(3)), segment(1, 38, size, Buffer.from([0, 1]), group4)]);
}

/** With an empty `password` it opens, and only forbids copying. */
export async function encrypted(bytes: Uint8Array, password: string): Promise<Uint8Array> {
  const wasmBinary = await readFile(createRequire(import.meta.url).resolve('@embedpdf/pdfium/pdfium.wasm'));
  const api = await init({ wasmBinary });
  api.PDFiumExt_Init();
  const input = api.pdfium.wasmExports.malloc(bytes.length);
  api.pdfium.HEAPU8.set(bytes, input);
  const [document, writer] = [api.FPDF_LoadMemDocument(input, bytes.length, ''), api.PDFiumExt_OpenFileWriter()];
  api.EPDF_SetEncryption(document, password, 'owner', 0);
  api.PDFiumExt_SaveAsCopy(document, writer);
  const size = api.PDFiumExt_GetFileWriterSize(writer);
  const output = api.pdfium.wasmExports.malloc(size);
  api.PDFiumExt_GetFileWriterData(writer, output, size);
  return api.pdfium.HEAPU8.slice(output, output + size);
}
