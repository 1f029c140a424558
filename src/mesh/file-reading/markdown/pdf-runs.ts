import type { getDocumentProxy } from 'unpdf';
import type { PageOfRuns, Run } from './lines.js';

export type PdfDocument = Awaited<ReturnType<typeof getDocumentProxy>>;
type Matrix = [a: number, b: number, c: number, d: number, x: number, y: number];

const BOLD = /bold|black|heavy|demi|-medi\b|CMB|SFBX/i;

// pdf.js hands fonts over with this, which Node 20 lacks.
if (!('transferToFixedLength' in ArrayBuffer.prototype)) {
  Object.defineProperty(ArrayBuffer.prototype, 'transferToFixedLength', {
    value(this: ArrayBuffer, length = this.byteLength): ArrayBuffer {
      return this.slice(0, length);
    },
  });
}

/** The text of each page, measured along its own direction so that it does not matter how the page is turned. */
export async function runsOfPdf(pdf: PdfDocument): Promise<PageOfRuns[]> {
  const boldness = new Map<string, boolean>();
  const pages: PageOfRuns[] = [];
  for (let number = 1; number <= pdf.numPages; number += 1) {
    const page = await pdf.getPage(number);
    const items = (await page.getTextContent()).items.filter((item) => 'str' in item);
    const newFonts = new Set(items.map(({ fontName }) => fontName).filter((font) => !boldness.has(font)));
    // pdf.js tells a font's name only once it has prepared to draw with it.
    if (newFonts.size > 0) await page.getOperatorList();
    for (const font of newFonts) {
      const loaded = page.commonObjs.has(font) ? (page.commonObjs.get(font) as { name?: string } | null) : null;
      boldness.set(font, BOLD.test(loaded?.name ?? ''));
    }

    const [left = 0, bottom = 0, right = 0, top = 0] = page.view;
    const runs: Run[] = [];
    let [height, longest] = [top - bottom, 0];
    for (const { str: text, transform, width, fontName } of items) {
      const [a, b, c, d, x, y] = transform as Matrix;
      const [cos, sin, size] = [a / Math.hypot(a, b), b / Math.hypot(a, b), Math.hypot(c, d)];
      if (!text.trim() || !size || Number.isNaN(cos)) continue;
      const start = x * cos + y * sin;
      const upperEdge = Math.max(top * cos, bottom * cos) - Math.min(left * sin, right * sin);
      const isBold = boldness.get(fontName) ?? false;
      runs.push({ text, left: start, right: start + width, y: upperEdge - (y * cos - x * sin), size, isBold });
      if (text.length <= longest) continue;
      [height, longest] = [Math.abs((top - bottom) * cos) + Math.abs((right - left) * sin), text.length];
    }
    pages.push({ height, runs });
    page.cleanup();
  }
  return pages;
}
