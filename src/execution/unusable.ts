import type { Unusable } from '../providers/model.js';
import type { Ending } from '../runs/record.js';

/** A model that declines, or cannot keep to a form, leaves a case for a person. Anything else is a fault. */
export function endingFor({ cause, reason }: Unusable): Ending {
  return { status: cause === 'refusal' || cause === 'malformed' ? 'escalated' : 'failed', summary: reason };
}
