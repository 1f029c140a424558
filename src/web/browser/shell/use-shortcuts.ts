import { useLayoutEffect } from 'preact/hooks';

/** `/` or Ctrl+K searches, and Ctrl+J shows the chat. In a list, `j` and `k` go from row to row. */
export function useShortcuts(actions: { search: () => void; chat: () => void }): void {
  useLayoutEffect(() => {
    const withControl: Record<string, () => void> = { k: actions.search, j: actions.chat };
    const alone: Record<string, () => void> = { '/': actions.search, j: () => focusRow(1), k: () => focusRow(-1) };
    function onKeyDown(event: KeyboardEvent): void {
      const isTyping = event.target instanceof Element && event.target.closest('input, textarea, select, dialog');
      const act = event.ctrlKey || event.metaKey ? withControl[event.key] : !isTyping && alone[event.key];
      if (!act || event.altKey) return;
      event.preventDefault();
      act();
    }
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);
}

function focusRow(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('main :is(a, summary).row')];
  rows[rows.findIndex((row) => row === document.activeElement) + step]?.focus();
}
