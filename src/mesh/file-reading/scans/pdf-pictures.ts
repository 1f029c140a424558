// Pages of a PDF as pictures. pdf.js cannot do this without a canvas, nor decode the CCITT and JBIG2 of scanners.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { init, type WrappedPdfiumModule } from '@embedpdf/pdfium';
import type { Raster, Size } from './raster.js';

/** What PDFium's own types leave to those of Emscripten. */
type Pdfium = Omit<WrappedPdfiumModule, 'pdfium'> & {
  pdfium: {
    HEAPU8: Uint8Array;
    HEAPF32: Float32Array;
    wasmExports: { malloc(size: number): number; free(at: number): void };
  };
};

const OBJECT = { path: 2, image: 3, form: 5 };
const GREY_BITMAP = 1;
const WHITE = 0xffffffff;
const WITH_ANNOTATIONS = 1;
/** The share of a page that pictures cover, from which its few words are taken for a stamp. */
const SCAN_COVER = 0.5;
/** More than a background and a frame: letters that were turned into outlines. */
const MANY_PATHS = 20;

let library: Promise<Pdfium> | undefined;

async function load(): Promise<Pdfium> {
  const wasmBinary = await readFile(createRequire(import.meta.url).resolve('@embedpdf/pdfium/pdfium.wasm'));
  const pdfium = await init({ wasmBinary });
  pdfium.PDFiumExt_Init();
  return pdfium as unknown as Pdfium;
}

/** Pages count from 1. */
async function mapPages<Result>(
  bytes: Uint8Array,
  numbers: number[],
  use: (api: Pdfium, page: number, place: number) => Result,
): Promise<Result[]> {
  const api = await (library ??= load());
  const copy = api.pdfium.wasmExports.malloc(bytes.length);
  api.pdfium.HEAPU8.set(bytes, copy);
  const document = api.FPDF_LoadMemDocument(copy, bytes.length, '');
  try {
    return numbers.map((number, place) => {
      const page = document && api.FPDF_LoadPage(document, number - 1);
      if (!page) throw new Error(`page ${number} does not open`);
      try {
        return use(api, page, place);
      } finally {
        api.FPDF_ClosePage(page);
      }
    });
  } finally {
    api.FPDF_CloseDocument(document);
    api.pdfium.wasmExports.free(copy);
  }
}

/** Those of the pages that are pictures. None is decoded for this. */
export async function picturesAmong(bytes: Uint8Array, pages: { page: number; hasText: boolean }[]): Promise<number[]> {
  const numbers = pages.map(({ page }) => page);
  const verdicts = await mapPages(bytes, numbers, (api, page, place) => {
    const objects = Array.from({ length: api.FPDFPage_CountObjects(page) }, (_, at) =>
      api.FPDFPage_GetObject(page, at),
    );
    const pictures = objects.filter((object) => typesIn(api, object).includes(OBJECT.image));
    if (pages[place]?.hasText) {
      const covered = pictures.reduce((sum, object) => sum + areaOf(api, object), 0);
      return covered >= SCAN_COVER * api.FPDF_GetPageWidthF(page) * api.FPDF_GetPageHeightF(page);
    }
    const paths = objects.flatMap((object) => typesIn(api, object)).filter((type) => type === OBJECT.path);
    return pictures.length > 0 || paths.length > MANY_PATHS;
  });
  return numbers.filter((_, place) => verdicts[place]);
}

function typesIn(api: Pdfium, object: number): number[] {
  const type = api.FPDFPageObj_GetType(object);
  if (type !== OBJECT.form) return [type];
  const length = api.FPDFFormObj_CountObjects(object);
  return Array.from({ length }, (_, at) => typesIn(api, api.FPDFFormObj_GetObject(object, at))).flat();
}

function areaOf(api: Pdfium, object: number): number {
  const at = api.pdfium.wasmExports.malloc(16);
  const isKnown = api.FPDFPageObj_GetBounds(object, at, at + 4, at + 8, at + 12);
  const [left = 0, bottom = 0, right = 0, top = 0] = api.pdfium.HEAPF32.slice(at / 4, at / 4 + 4);
  api.pdfium.wasmExports.free(at);
  return isKnown ? (right - left) * (top - bottom) : 0;
}

/** `fit` is given the page's size in points, and answers in pixels. */
export async function renderPage(bytes: Uint8Array, number: number, fit: (points: Size) => Size): Promise<Raster> {
  const [raster] = await mapPages(bytes, [number], (api, page): Raster => {
    const { width, height } = fit({ width: api.FPDF_GetPageWidthF(page), height: api.FPDF_GetPageHeightF(page) });
    const pixels = api.pdfium.wasmExports.malloc(width * height);
    const bitmap = api.FPDFBitmap_CreateEx(width, height, GREY_BITMAP, pixels, width);
    try {
      api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
      api.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS);
      return { width, height, channels: 1, data: api.pdfium.HEAPU8.slice(pixels, pixels + width * height) };
    } finally {
      api.FPDFBitmap_Destroy(bitmap);
      api.pdfium.wasmExports.free(pixels);
    }
  });
  return raster as Raster;
}
