import { once } from 'node:events';
import { unzipSync } from 'fflate';
import pLimit from 'p-limit';
import { MeshflowError } from '../../common/errors.js';
import { startThread } from '../../common/thread.js';

export const DOCX = 'application/vnd.openxmlformats-officedocument.wordprocessingml.document';
export const XLSX = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet';

const MAX_UNPACKED_BYTES = 100 * 1024 * 1024;
const HEAP_MB = 768;
/** A `Get` has a minute in all. */
const MAX_SECONDS = 45;

const ADVICE = {
  pdf: 'Split it, or print it to a new PDF.',
  document: 'Split it, or save it as text.',
  workbook: 'It may span too many cells: clear any far outside its lists, or save it as CSV.',
};

export interface Sheet {
  name: string;
  /** An empty cell is `''`, and a date is ISO 8601 text. */
  rows: (string | number | boolean)[][];
}

export interface Pdf {
  pages: string[];
  isEncrypted: boolean;
}

export interface DocumentJob {
  kind: keyof typeof ADVICE;
  bytes: Uint8Array;
  maxPages?: number;
}

const fewAtOnce = pLimit(2);

export function readPdf(bytes: Uint8Array, limits: { maxPages?: number; seconds?: number } = {}): Promise<Pdf> {
  return readInThread({ kind: 'pdf', bytes, maxPages: limits.maxPages }, limits.seconds);
}

export async function textOfDocx(bytes: Buffer): Promise<string> {
  checkUnpackedSize(bytes);
  return readInThread({ kind: 'document', bytes });
}

export async function readSheets(bytes: Buffer, seconds?: number): Promise<Sheet[]> {
  checkUnpackedSize(bytes);
  return readInThread({ kind: 'workbook', bytes }, seconds);
}

/** A small file can need gigabytes and hours, and must then end only its own thread. */
async function readInThread<Result>(job: DocumentJob, seconds = MAX_SECONDS): Promise<Result> {
  const result = await fewAtOnce(async () => {
    const resourceLimits = { maxOldGenerationSizeMb: HEAP_MB };
    const thread = startThread('document-thread', import.meta.url, { workerData: job, resourceLimits });
    const signal = AbortSignal.timeout(seconds * 1000);
    try {
      return ((await once(thread, 'message', { signal })) as [Result | undefined])[0];
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY') return undefined;
      if (!signal.aborted) throw error;
      throw new MeshflowError('too_slow', `The file could not be read within ${seconds} s. ${ADVICE[job.kind]}`);
    } finally {
      await thread.terminate();
    }
  });
  if (result === undefined) throw new MeshflowError('too_large', `The file is too large to read. ${ADVICE[job.kind]}`);
  return result;
}

function checkUnpackedSize(bytes: Uint8Array): void {
  let total = 0;
  unzipSync(bytes, {
    filter({ originalSize }) {
      total += originalSize;
      return false;
    },
  });
  if (total > MAX_UNPACKED_BYTES) {
    throw new MeshflowError('too_large', 'The file unpacks to more than 100 MB. Split it, or save it as text or CSV.');
  }
}
