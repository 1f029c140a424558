import { once } from 'node:events';
import pLimit from 'p-limit';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { startThread } from '../../common/thread.js';
import { SCRIPT_DECLARATIONS } from './script-api.js';
import type { Source } from './sources.js';

const TIME_LIMIT_MS = 50_000;
const HEAP_MB = 512;

export interface Diagnostic {
  id: string;
  severity: 'Hidden' | 'Info' | 'Warning' | 'Error';
  message: string;
  sourcePath?: string;
  /** From 0, as is `character`. */
  line?: number;
  character?: number;
}

export interface CheckerInput {
  sources: Source[];
  declarations: string;
}

const fewAtOnce = pLimit(2);

/** The compiler is large and can be kept busy for ever, so it lives in a thread that ends with the check. */
export async function checkSources(sources: Source[]): Promise<Diagnostic[]> {
  if (sources.length === 0) return [];
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);
  return fewAtOnce(async () => {
    const workerData: CheckerInput = { sources, declarations: SCRIPT_DECLARATIONS };
    const thread = startThread('checker-thread', import.meta.url, {
      workerData,
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    });
    try {
      return ((await once(thread, 'message', { signal })) as [Diagnostic[]])[0];
    } catch (error) {
      const reason = signal.aborted ? `it took more than ${TIME_LIMIT_MS / 1000} s` : messageOf(error);
      throw new MeshflowError('too_slow', `The check was given up: ${reason}. Simplify the sources.`, { cause: error });
    } finally {
      await thread.terminate();
    }
  });
}

export function isError({ severity }: Diagnostic): boolean {
  return severity === 'Error';
}
