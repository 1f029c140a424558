import type { VNode } from 'preact';
import type { Run } from '../../../runs/run-schema.js';
import { formatMoment, formatSpan } from '../format.js';
import { Badge } from '../ui/layout.js';

/** How a waiting run stands against its mailbox's target. Amber in the last quarter of the time. */
export function Due({ run: { dueAt, createdAt } }: { run: Run }): VNode | null {
  if (!dueAt) return null;
  const left = Date.parse(dueAt) - Date.now();
  const tone = left <= 0 ? 'bad' : left < (Date.parse(dueAt) - Date.parse(createdAt)) / 4 ? 'warn' : 'neutral';
  return (
    <Badge tone={tone}>
      <span title={`Due ${formatMoment(dueAt)}`}>
        {left > 0 ? `${formatSpan(left)} left` : `${formatSpan(-left)} overdue`}
      </span>
    </Badge>
  );
}
