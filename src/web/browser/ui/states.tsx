import { CircleAlert, CircleCheck, Info, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import type { Problem } from '../api/client.js';
import { refreshAll, type Loading } from '../api/use-load.js';

export type Tone = 'neutral' | 'info' | 'good' | 'warn' | 'bad';

const NOTICE_ICONS = { neutral: Info, info: Info, good: CircleCheck, warn: CircleAlert, bad: CircleAlert };

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

export function Failure({ problem, retry }: { problem?: Problem; retry?: boolean }): VNode | null {
  if (!problem) return null;
  if (problem.code === 'unauthenticated') {
    return (
      <Notice tone="bad">
        {problem.detail}{' '}
        <a href={location.href} target="_blank">
          Sign in, in a new tab
        </a>
      </Notice>
    );
  }
  return (
    <Notice tone="bad">
      {problem.detail}{' '}
      {retry && ['unavailable', 'internal', 'rate_limited'].includes(problem.code) && (
        <button type="button" class="link" onClick={refreshAll}>
          Try again
        </button>
      )}
    </Notice>
  );
}

function Skeleton(): VNode {
  return (
    <div class="skeleton" role="status" aria-label="Loading" aria-busy="true">
      <span />
      <span />
      <span />
    </div>
  );
}

/** Draws loaded data, or else the wait for it or its failure. */
export function Loaded<Data>({
  from,
  children,
}: {
  from: Loading<Data>;
  children: (data: Data) => ComponentChildren;
}): VNode {
  return (
    <>
      <Failure problem={from.problem} retry />
      {from.data !== undefined ? children(from.data) : !from.problem && <Skeleton />}
    </>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="empty">
      <Icon />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}
