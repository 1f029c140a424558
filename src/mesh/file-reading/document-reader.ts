import { MeshflowError } from '../../common/errors.js';
import { serveJobs } from '../../common/process-pool.js';
import type { Pdf } from './documents.js';
import { markdownOfPages } from './markdown/from-pages.js';
import { runsOfPdf, type PdfDocument } from './markdown/pdf-runs.js';

interface PdfInput {
  bytes: Uint8Array;
  maxPages?: number;
}

/** Nothing if it has too many pages. */
async function withPdf<Result>(
  { bytes, maxPages = Infinity }: PdfInput,
  use: (pdf: PdfDocument) => Promise<Result>,
): Promise<Result | undefined> {
  const { getDocumentProxy } = await import('unpdf');
  // Only text is wanted, so no picture is decoded.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0, maxImageSize: 0 }).catch((error: Error) => {
    if (error.name !== 'PasswordException') throw error;
    throw new MeshflowError('invalid_input', 'The PDF needs a password. Ask for a copy without one.');
  });
  try {
    return pdf.numPages > maxPages ? undefined : await use(pdf);
  } finally {
    await pdf.loadingTask.destroy();
  }
}

async function textOfPdf(pdf: PdfDocument): Promise<Pdf> {
  const { extractText, getMeta } = await import('unpdf');
  return { pages: (await extractText(pdf)).text, isEncrypted: Boolean((await getMeta(pdf)).info.EncryptFilterName) };
}

async function textOfDocx(buffer: Buffer): Promise<string> {
  const { default: mammoth } = await import('mammoth');
  return (await mammoth.extractRawText({ buffer })).value.trim();
}

async function markdownOfDocx(buffer: Buffer): Promise<string> {
  const { default: mammoth } = await import('mammoth');
  const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: '' }));
  const styleMap = ["p[style-name='Title'] => h1:fresh"];
  return htmlMarkdown((await mammoth.convertToHtml({ buffer }, { convertImage, styleMap })).value);
}

async function htmlMarkdown(html: string): Promise<string> {
  return (await import('./markdown/from-html.js')).markdownOfHtml(html);
}

const jobs = {
  pdf: (input: PdfInput) => withPdf(input, textOfPdf),
  docx: textOfDocx,
  pdfMarkdown: (input: PdfInput) => withPdf(input, async (pdf) => markdownOfPages(await runsOfPdf(pdf))),
  docxMarkdown: markdownOfDocx,
  htmlMarkdown,
  csvMarkdown: async (text: string) => (await import('./markdown/from-csv.js')).markdownOfCsv(text),
};

export type DocumentJobs = typeof jobs;

serveJobs(jobs);
