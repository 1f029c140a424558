import { once } from 'node:events';
import { unzipSync } from 'fflate';
import pLimit from 'p-limit';
import { MeshflowError } from '../../common/errors.js';
import { startThread } from '../../common/thread.js';

export const DOCX = 'application/vnd.openxmlformats-officedocument.wordprocessingml.document';
export const XLSX = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet';

const MAX_UNPACKED_BYTES = 100 * 1024 * 1024;
const HEAP_MB = 768;

const TOO_LARGE = {
  document: 'The document is too large to read. Split it, or save it as text.',
  workbook: 'The workbook spans too many cells to read. Clear any cell far outside its lists, or save it as CSV.',
};

export interface Sheet {
  name: string;
  /** An empty cell is `''`, and a date is ISO 8601 text. */
  rows: (string | number | boolean)[][];
}

export interface OfficeJob {
  kind: 'document' | 'workbook';
  bytes: Uint8Array;
}

const fewAtOnce = pLimit(2);

export function textOfDocx(bytes: Buffer): Promise<string> {
  return readInThread({ kind: 'document', bytes });
}

export function readSheets(bytes: Buffer): Promise<Sheet[]> {
  return readInThread({ kind: 'workbook', bytes });
}

/** A small file can need gigabytes and minutes, and must then end only its own thread. */
async function readInThread<Result>(job: OfficeJob): Promise<Result> {
  checkUnpackedSize(job.bytes);
  const result = await fewAtOnce(async () => {
    const resourceLimits = { maxOldGenerationSizeMb: HEAP_MB };
    const thread = startThread('office-thread', import.meta.url, { workerData: job, resourceLimits });
    try {
      return ((await once(thread, 'message')) as [Result | undefined])[0];
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY') return undefined;
      throw error;
    } finally {
      await thread.terminate();
    }
  });
  if (result === undefined) throw new MeshflowError('too_large', TOO_LARGE[job.kind]);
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
