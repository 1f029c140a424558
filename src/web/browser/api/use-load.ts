import { useEffect, useRef, useState } from 'preact/hooks';
import { problemOf, request, type Problem } from './client.js';

export interface Loading<Data> {
  data?: Data;
  problem?: Problem;
}

interface Options {
  /** Loads again at this interval, while the page is in view. */
  everyMs?: number;
  /** Waits for typing to pause. */
  delayMs?: number;
}

const reloaders = new Set<() => void>();

/** Loads again all that is on the screen. */
export function refreshAll(): void {
  for (const reload of reloaders) reload();
}

/** Loads whenever `key` changes, and nothing while it is undefined. Data stays on the screen during a refresh. */
export function useLoad<Data>(
  key: string | undefined,
  load: () => Promise<Data>,
  options: Options = {},
): Loading<Data> {
  const { everyMs, delayMs } = options;
  const [state, setState] = useState<Loading<Data> & { key?: string }>({});

  useEffect(() => {
    if (key === undefined) return;
    let latest = 0;
    let timer: number | undefined;
    const settle = (turn: number, outcome: Loading<Data>): void => {
      if (turn !== latest) return;
      setState((before) => ({ key, data: before.key === key ? before.data : undefined, ...outcome }));
      if (everyMs) timer = window.setTimeout(poll, everyMs);
    };
    const reload = (): void => {
      const turn = ++latest;
      clearTimeout(timer);
      load().then(
        (data) => settle(turn, { data }),
        (error) => settle(turn, { problem: problemOf(error) }),
      );
    };
    const poll = (): void => {
      if (document.hidden) timer = window.setTimeout(poll, everyMs);
      else reload();
    };
    if (delayMs) timer = window.setTimeout(reload, delayMs);
    else reload();
    reloaders.add(reload);
    return () => {
      latest += 1;
      clearTimeout(timer);
      reloaders.delete(reload);
    };
  }, [key, everyMs]);

  return state.key === key ? state : {};
}

export function useGet<Data>(url: string | undefined, options?: Options): Loading<Data> {
  return useLoad(url, () => request<Data>(url ?? ''), options);
}

/** For an address that changes often. Waits for it to settle, and meanwhile keeps the last answer. */
export function useLastData<Data>(url: string | undefined): Data | undefined {
  const last = useRef<Data | undefined>(undefined);
  const { data } = useGet<Data>(url, { delayMs: 20 });
  return (last.current = data ?? last.current);
}
