import { useEffect } from 'preact/hooks';

/** Asks before a link or the browser takes a person away from unsaved work. */
export function useLeaveWarning(isUnsaved: boolean): void {
  useEffect(() => {
    if (!isUnsaved) return;
    const stop = new AbortController();
    function onClick(event: MouseEvent): void {
      const leaves = event.target instanceof Element && event.target.closest('a[href^="/"]:not([target])');
      if (!leaves || event.ctrlKey || event.metaKey || confirm('Leave without saving your changes?')) return;
      event.preventDefault();
      event.stopPropagation();
    }
    addEventListener('click', onClick, { capture: true, signal: stop.signal });
    addEventListener('beforeunload', (event) => event.preventDefault(), { signal: stop.signal });
    return () => stop.abort();
  }, [isUnsaved]);
}
