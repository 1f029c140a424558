import { stableId } from '../common/hash.js';
import type { JsonObject } from '../common/json.js';
import { partitionOf, pathKey } from '../mesh/paths.js';
import type { Event } from './events.js';
import type { Trigger } from './trigger-type.js';

interface Occurrence {
  /** Tells it from the trigger's others. */
  key: string;
  facts: JsonObject;
  about?: string;
  sender?: string;
}

export function eventOfTrigger({ id, path, name, content }: Trigger, { key, facts, about, sender }: Occurrence): Event {
  return {
    id: stableId(pathKey(path), key),
    title: [name || id, about].filter(Boolean).join(': '),
    space: partitionOf(path),
    mandator: { trigger: path, sender, purposes: [id] },
    cause: { page: content.instructions, facts: JSON.stringify(facts) },
  };
}
