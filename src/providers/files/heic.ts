import { LRUCache } from 'lru-cache';
import { isRefusal } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { createProcessPool } from '../../common/process-pool.js';
import type { ConverterJobs } from './heic-converter.js';

/** What a converted picture may weigh, however small its original. */
export const MAX_JPEG_BYTES = 1_500_000;
const MAX_SECONDS = 30;

const convert = createProcessPool<ConverterJobs>('heic-converter', import.meta.url, { size: 1, heapMb: 512 });

// Every turn sends the picture again, and converting it once is enough.
const jpegs = new LRUCache<string, Uint8Array, Uint8Array>({
  maxSize: 64_000_000,
  sizeCalculation: (jpeg) => jpeg.length + 1000,
  ignoreFetchAbort: true,
  fetchMethod: (_hash, _stale, { context }) =>
    convert('toJpeg', context, MAX_SECONDS).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      return new Uint8Array();
    }),
});

/** The API does not take HEIC, in which iPhones save photos. Nothing if the picture cannot be converted. */
export async function heicAsJpeg(bytes: Uint8Array): Promise<Uint8Array | undefined> {
  const jpeg = await jpegs.fetch(sha256(bytes), { context: bytes });
  return jpeg?.length && jpeg.length <= MAX_JPEG_BYTES ? jpeg : undefined;
}
