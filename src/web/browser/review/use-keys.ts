import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** Longer than the gap within a double press. */
const PAUSE_MS = 500;

const FIELD = 'input, textarea, select';
const TAKES_ENTER = 'a, button, summary';

/** Single keys, outside fields and dialogs. In a field of `scope`, Ctrl+Enter stands for Enter and Escape leaves it. */
export function useKeys(keys: Record<string, (() => void) | undefined>, scope?: { current: HTMLElement | null }): void {
  const latest = useRef(keys);
  latest.current = keys;
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      const { key, target } = event;
      if (!(target instanceof Element) || event.altKey || event.isComposing) return;
      if (document.querySelector('dialog[open]')) return;
      const isInScope = scope?.current?.contains(target) ?? false;
      const isTyping = target.closest(FIELD) !== null;
      if (isTyping && isInScope && key === 'Escape') return scope?.current?.focus({ preventScroll: true });
      const isMeant =
        event.ctrlKey || event.metaKey
          ? key === 'Enter' && isInScope
          : !isTyping && (key !== 'Enter' || !target.closest(TAKES_ENTER));
      const act = isMeant ? latest.current[key] : undefined;
      if (!act) return;
      event.preventDefault();
      if (!event.repeat) act();
    }
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);
}

/**
 * Lets a press count only after a pause, which starts when `subject` changes and again with each press.
 * So a doubled or hammered key cannot reach what has only just been drawn.
 */
export function useDeliberate(subject: string): { isReady: boolean; press: () => boolean } {
  const [presses, setPresses] = useState(0);
  const [readyFor, setReadyFor] = useState<string>();
  const moment = `${presses} ${subject}`;
  useLayoutEffect(() => {
    const timer = setTimeout(() => setReadyFor(moment), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [moment]);
  const isReady = readyFor === moment;
  return { isReady, press: () => (setPresses((count) => count + 1), isReady) };
}
