import type { ApiRequest } from '../../test/support/anthropic.js';
import { beside, withProgram } from './programs.js';

export interface ModelOptions {
  delayMs?: number;
  /** Works out what the prompt cache would hold, which takes time. */
  countsCache?: boolean;
}

/** All that the model has been asked so far. */
export interface Seen {
  calls: number;
  /** Input tokens: outside the cache, written to it, and read from it. */
  plain: number;
  written: number;
  read: number;
  /** Meshflow asks first, and the other sides take their prompts and tools from these. */
  firstPurpose?: ApiRequest;
  firstReading?: ApiRequest;
  firstTurn?: ApiRequest;
}

export interface ScriptedModel {
  url: string;
  seen(): Promise<Seen>;
}

export function withModel<Result>(options: ModelOptions, work: (model: ScriptedModel) => Promise<Result>) {
  const args = ['--import', import.meta.resolve('tsx'), beside('model-server.ts')];
  return withProgram([...args, JSON.stringify(options)], ({ url }) =>
    work({ url, seen: async () => (await (await fetch(url)).json()) as Seen }),
  );
}
