import type { Storage, Stored } from './storage.js';

/** For the checks of one call, which ask about the same few nodes again and again. */
export function readingOnce(storage: Storage): Storage {
  const reads = new Map<string, Promise<Map<string, Stored>>>();
  const get: Storage['get'] = async (keys) => {
    const unread = keys.filter((key) => !reads.has(key));
    if (unread.length > 0) {
      const read = storage.get(unread);
      for (const key of unread) reads.set(key, read);
    }
    const found = await Promise.all(keys.map(async (key) => [key, (await reads.get(key))?.get(key)] as const));
    return new Map(found.flatMap(([key, stored]) => (stored ? [[key, stored]] : [])));
  };
  return Object.assign(Object.create(storage) as Storage, { get });
}
