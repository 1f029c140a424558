import type { VNode } from 'preact';

export function Logo(): VNode {
  return (
    <div class="logo">
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <rect width="24" height="24" rx="6" />
        <path d="M6 17V8l6 6 6-6v9" />
      </svg>
      Meshflow
    </div>
  );
}
