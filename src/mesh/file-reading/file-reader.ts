import { unzipSync } from 'fflate';
import pLimit from 'p-limit';
import { hasCode, MeshflowError } from '../../common/errors.js';
import { createProcessPool, type Jobs, type ResultOf } from '../../common/process-pool.js';

const MB = 1024 * 1024;
const MAX_UNPACKED_BYTES = 100 * MB;
const MAX_PARTS = 10_000;
/** A `Get` has a minute in all. */
const SECONDS = 45;

const AT_ONCE = 2;
/** What `inProportion` allows a few hundred kilobytes, so that all small files can share a process. */
const SMALL_HEAP_MB = 112;

interface Limits {
  heapMb?: number;
  seconds?: number;
}

/** `advice` is for somebody whose file is too much for the job. What the job throws is thrown as it is. */
type ReadFile<Served extends Jobs> = <Name extends keyof Served & string>(
  job: Name,
  input: Parameters<Served[Name]>[0],
  options: Limits & { advice: string },
) => Promise<ResultOf<Served[Name]>>;

/** Across all readers, since each may take gigabytes. */
const fewAtOnce = pLimit(AT_ONCE);

/** A small file can need gigabytes and hours, and must then end only the process that reads it. */
export function createFileReader<Served extends Jobs>(
  name: string,
  callerUrl: string,
  usualHeapMb = SMALL_HEAP_MB,
): ReadFile<Served> {
  const run = createProcessPool<Served>(name, callerUrl, { size: AT_ONCE, heapMb: usualHeapMb });
  return (job, input, { advice, heapMb, seconds = SECONDS }) =>
    fewAtOnce(() => run(job, input, seconds, heapMb)).catch((error: unknown) => {
      if (hasCode(error, 'too_large')) throw tooLarge(advice);
      if (hasCode(error, 'too_slow')) {
        throw new MeshflowError('too_slow', `The file could not be read within ${seconds} s. ${advice}`);
      }
      throw hasCode(error, 'invalid_input') ? error.cause : error;
    });
}

export function tooLarge(advice: string): MeshflowError {
  return new MeshflowError('too_large', `The file is too large to read. ${advice}`);
}

/** What honest content of this size can need, so that a small file cannot cost what a large one may. */
export function inProportion(contentBytes: number, maxSeconds = SECONDS): Limits {
  const size = contentBytes / MB;
  return {
    heapMb: Math.min(96 + Math.ceil(60 * size), 2048),
    seconds: Math.min(SECONDS + Math.floor(20 * size), maxSeconds),
  };
}

/** By the archive's own account. Refuses one that holds too much. */
export function unpackedSize(zip: Uint8Array): number {
  let [total, parts] = [0, 0];
  unzipSync(zip, {
    filter({ originalSize, size }) {
      total += Math.max(originalSize, size);
      if (total <= MAX_UNPACKED_BYTES && ++parts <= MAX_PARTS) return false;
      const problem = 'The file unpacks to more than 100 MB or 10,000 parts.';
      throw new MeshflowError('too_large', `${problem} Split it, or save it as text or CSV.`);
    },
  });
  return total;
}
