import type { VNode } from 'preact';
import type { ReviewState, Run, RunStatus } from '../../../runs/run-schema.js';
import { Badge } from '../ui/layout.js';
import type { Tone } from '../ui/states.js';

export const RUN_STATES: Record<RunStatus, { label: string; tone: Tone }> = {
  running: { label: 'Running', tone: 'info' },
  waiting: { label: 'Waiting', tone: 'warn' },
  escalated: { label: 'Escalated', tone: 'warn' },
  failed: { label: 'Failed', tone: 'bad' },
  done: { label: 'Done', tone: 'good' },
  cancelled: { label: 'Cancelled', tone: 'neutral' },
};

const REVIEWS: Record<ReviewState, { label: string; tone: Tone }> = {
  open: { label: 'To review', tone: 'info' },
  confirmed: { label: 'Confirmed', tone: 'good' },
  corrected: { label: 'Corrected', tone: 'good' },
  refused: { label: 'Refused', tone: 'neutral' },
};

export function ReviewBadge({ run: { review } }: { run: Run }): VNode | null {
  return review ? <Badge tone={REVIEWS[review].tone}>{REVIEWS[review].label}</Badge> : null;
}

export const isOpen = ({ status }: Run): boolean => status === 'running' || status === 'waiting';

export function RunBadge({ run }: { run: Run }): VNode {
  if (run.waitingDelegate) return <Badge tone="warn">{RUN_STATES.waiting.label}</Badge>;
  if (run.needsPerson && run.urgent) return <Badge tone="bad">Urgent</Badge>;
  if (run.needsPerson && run.status === 'running') return <Badge tone="warn">Held up</Badge>;
  if (run.needsPerson && (run.undone || run.status === 'done')) return <Badge tone="warn">To check</Badge>;
  if (run.undone) return <Badge>Undone</Badge>;
  if (run.setAside) return <Badge>Set aside</Badge>;
  if (run.handled) return <Badge>Handled</Badge>;
  const { label, tone } = RUN_STATES[run.status];
  return <Badge tone={tone}>{label}</Badge>;
}
