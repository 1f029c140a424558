import { createProcessPool } from '../../common/process-pool.js';
import type { ReaderJobs } from './mail-reader.js';

/** Up to this size, MIME and plain text take less time to read than to hand to another process. */
export const SMALL_BYTES = 64 * 1024;

/** For all reading whose cost a sender can choose. */
export const inReader = createProcessPool<ReaderJobs>('mail-reader', import.meta.url, { size: 2, heapMb: 1024 });
