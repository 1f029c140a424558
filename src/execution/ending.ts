import type { Unusable } from '../providers/model.js';
import type { HandOver } from '../rules/effects.js';
import type { Ending } from '../runs/run-record.js';
import type { Course } from './course.js';

/** Stores the entries that only read. The run may have been erased since it was last looked at, so this waits for leave. */
export async function saveAll(course: Course): Promise<void> {
  await course.awaitLeave({ label: 'Finish', pace: 'quick' }, () => course.journal.isSaved);
  await course.journal.save();
}

/** A model that declines, or cannot keep to a form, leaves a case for a person. Anything else is a fault. */
export function endingFor({ cause, reason }: Pick<Unusable, 'cause' | 'reason'>): Ending {
  return { status: cause === 'refusal' || cause === 'malformed' ? 'escalated' : 'failed', summary: reason };
}

/** Shows a hand-over among the entries, unless a call stands for it. */
export function noteHandOver(course: Course, { key, reason }: HandOver): void {
  if (course.journal.all().some((entry) => entry.key === key && entry.handsOver)) return;
  const shown = { kind: 'tool', label: 'Escalate', tool: 'Escalate', input: { reason }, text: 'Escalated.' } as const;
  course.note({ key: `${key}/hand-over`, shown, data: null });
}
