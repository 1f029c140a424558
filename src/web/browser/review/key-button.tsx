import type { ComponentChildren, VNode } from 'preact';

interface Props {
  shortcut: string;
  class?: string;
  /** Looks and reads as disabled, but keeps the focus and hears presses. */
  isPaused?: boolean;
  /** Without it the button is disabled. */
  onPress?: () => void;
  children: ComponentChildren;
}

/** A button that shows its key. */
export function KeyButton({ shortcut, isPaused, onPress, children, ...rest }: Props): VNode {
  return (
    <button
      {...rest}
      type="button"
      disabled={!onPress}
      aria-disabled={isPaused}
      aria-keyshortcuts={shortcut}
      onClick={onPress}
      onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
    >
      {children} <kbd aria-hidden="true">{shortcut}</kbd>
    </button>
  );
}
