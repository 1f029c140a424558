import type { VNode } from 'preact';
import { withQuery } from '../addresses.js';
import { Notice } from '../ui/states.js';

const reviewOf = (path: string): string => withQuery('/', { reviewOf: path });

export function UncheckedBadge({ path }: { path: string }): VNode {
  return (
    <a class="badge warn" href={reviewOf(path)} title="Review the run that wrote it">
      Unchecked
    </a>
  );
}

export function UncheckedNotice({ path }: { path: string }): VNode {
  return (
    <Notice tone="warn">
      Unchecked: nobody has confirmed what a run wrote here. <a href={reviewOf(path)}>Review the run</a>
    </Notice>
  );
}
