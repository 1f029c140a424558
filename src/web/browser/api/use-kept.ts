import { useLayoutEffect, useState } from 'preact/hooks';
import { useMe } from './lookups.js';

const KEPT_MS = 30 * 24 * 3600 * 1000;

interface Entry {
  at: number;
  value: unknown;
}

/** What this tab shows. Another tab's typing never changes it. */
const shown = new Map<string, unknown>();
const redraws = new Set<() => void>();

const prefixOf = (userId: string): string => `typed/${encodeURIComponent(userId)}/`;

/** Storage may be full or switched off. What was typed then lasts as long as the page. */
function withStorage<Result>(work: (storage: Storage) => Result): Result | undefined {
  try {
    return work(localStorage);
  } catch {
    return undefined;
  }
}

const entryAt = (key: string): Entry | null | undefined =>
  withStorage((storage) => JSON.parse(storage.getItem(key) ?? 'null') as Entry | null);

/** State for what a person has typed and not yet sent. It survives a reload, and `undefined` clears it. */
export function useKept<Value>(name: string): [Value | undefined, (value: Value | undefined) => void] {
  const me = useMe();
  const key = me && prefixOf(me.userId) + name;
  const [, setTurn] = useState(0);
  useLayoutEffect(() => {
    const redraw = (): void => setTurn((turn) => turn + 1);
    redraws.add(redraw);
    return () => void redraws.delete(redraw);
  }, []);
  if (key && !shown.has(name)) shown.set(name, entryAt(key)?.value);

  function keep(value: Value | undefined): void {
    shown.set(name, value);
    const entry = JSON.stringify({ at: Date.now(), value });
    if (key) withStorage((storage) => (value === undefined ? storage.removeItem(key) : storage.setItem(key, entry)));
    for (const redraw of redraws) redraw();
  }
  return [shown.get(name) as Value | undefined, keep];
}

/** Drops what a user typed before a moment. By default that is so long ago that someone else has dealt with it. */
export function forgetTyped(userId: string, before = Date.now() - KEPT_MS): void {
  withStorage((storage) => {
    for (const key of Object.keys(storage)) {
      if (key.startsWith(prefixOf(userId)) && (entryAt(key)?.at ?? 0) < before) storage.removeItem(key);
    }
  });
}
