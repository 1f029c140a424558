import { MeshflowError } from '../../common/errors.js';
import type { DocumentJobs } from './document-reader.js';
import { createFileReader, tooLarge, unpackedSize } from './file-reader.js';
import { containerOf } from './workbook/container.js';

export const DOCX = 'application/vnd.openxmlformats-officedocument.wordprocessingml.document';

const HEAP_MB = 768;
const AS_MARKDOWN = { maxPages: 2000, seconds: 120 };

const read = createFileReader<DocumentJobs>('document-reader', import.meta.url, HEAP_MB);

export interface Pdf {
  pages: string[];
  isEncrypted: boolean;
}

export async function readPdf(bytes: Uint8Array, limits: { maxPages?: number; seconds?: number } = {}): Promise<Pdf> {
  const advice = 'Split it, or print it to a new PDF.';
  const pdf = await read('pdf', { bytes, maxPages: limits.maxPages }, { advice, seconds: limits.seconds });
  if (!pdf) throw tooLarge(advice);
  return pdf;
}

/** One text for each page. */
export async function markdownOfPdf(bytes: Uint8Array): Promise<string[]> {
  const { maxPages, seconds } = AS_MARKDOWN;
  const pages = await read('pdfMarkdown', { bytes, maxPages }, { advice: 'Split it.', seconds });
  if (!pages) throw tooLarge(`It has more than ${maxPages.toLocaleString('en')} pages. Split it.`);
  return pages;
}

export const textOfDocx = (bytes: Buffer): Promise<string> => readDocx('docx', bytes);
export const markdownOfDocx = (bytes: Buffer): Promise<string> => readDocx('docxMarkdown', bytes);
export const markdownOfHtml = (html: string): Promise<string> => read('htmlMarkdown', html, { advice: 'Split it.' });
export const markdownOfCsv = (text: string): Promise<string> => read('csvMarkdown', text, { advice: 'Split it.' });

async function readDocx(job: 'docx' | 'docxMarkdown', bytes: Buffer): Promise<string> {
  if (containerOf(bytes) === 'binary') {
    const fault = "The document needs a password, or is in Word's old format.";
    throw new MeshflowError('invalid_input', `${fault} Save it as DOCX without a password.`);
  }
  unpackedSize(bytes);
  return read(job, bytes, { advice: 'Split it, or save it as text.' });
}
