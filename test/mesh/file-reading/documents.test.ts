import { describe, expect, it } from '@jest/globals';
import { PDFDocument, PDFName, type PDFRef } from 'pdf-lib';
import { readPdf } from '../../../src/mesh/file-reading/documents.js';

/** A few kilobytes in which each form draws the one before it ten times. */
async function endlessPdf() {
  const pdf = await PDFDocument.create();
  const { context } = pdf;
  const form = (drawing: string, inner?: PDFRef) => {
    const Resources = { XObject: inner ? { Inner: inner } : {} };
    return context.register(context.stream(drawing, { Subtype: 'Form', BBox: [0, 0, 9, 9], Resources }));
  };
  let outer = form('BT /F1 9 Tf (x) Tj ET');
  for (let depth = 0; depth < 12; depth += 1) outer = form('/Inner Do '.repeat(10), outer);
  const { node } = pdf.addPage();
  node.setXObject(PDFName.of('Inner'), outer);
  node.addContentStream(context.register(context.stream('/Inner Do')));
  return pdf.save();
}

async function pdfOf(...texts: string[]) {
  const pdf = await PDFDocument.create();
  for (const text of texts) pdf.addPage().drawText(text);
  return pdf.save();
}

describe('a PDF', () => {
  it('that would take days is stopped at the limit, and holds up no other', async () => {
    const endless = readPdf(await endlessPdf(), { seconds: 3 }).catch((error: unknown) => error);
    expect((await readPdf(await pdfOf('One', 'Two'))).pages).toEqual(['One', 'Two']);
    expect(await endless).toMatchObject({ code: 'too_slow', message: expect.stringContaining('within 3 s') });
  });

  it('with more pages than are wanted is refused', async () => {
    await expect(readPdf(await pdfOf('One', 'Two'), { maxPages: 1 })).rejects.toMatchObject({ code: 'too_large' });
  });
});
