import type { TypeContent } from '../../mesh/node-type.js';
import type { ThreadMail } from '../../providers/model.js';
import { lettersOf } from '../../reading/matcher/text/letters.js';
import { extract } from '../../reading/matcher/extract/index.js';
import type { Extraction } from '../../reading/reading.js';

const byThread = new WeakMap<ThreadMail[], Map<string, Extraction>>();

/** Every turn replays the steps before it. What was read depends only on thread and type, and lives as long as the thread. */
export function extractOnce(type: TypeContent, thread: ThreadMail[]): Extraction {
  const byType = byThread.get(thread) ?? new Map<string, Extraction>();
  const key = JSON.stringify(type);
  const extraction = byType.get(key) ?? extract(type, lettersOf(thread));
  byThread.set(thread, byType.set(key, extraction));
  return extraction;
}
