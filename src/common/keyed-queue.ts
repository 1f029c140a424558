export type KeyedQueue = <T>(key: string, work: () => Promise<T>) => Promise<T>;

/** Runs the work of one key in the order given, and that of different keys side by side. */
export function createKeyedQueue(): KeyedQueue {
  const tails = new Map<string, Promise<unknown>>();
  return (key, work) => {
    const result = (tails.get(key) ?? Promise.resolve()).then(work);
    const release = (): void => {
      if (tails.get(key) === tail) tails.delete(key);
    };
    const tail = result.then(release, release);
    tails.set(key, tail);
    return result;
  };
}
