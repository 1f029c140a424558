import { setImmediate } from 'node:timers/promises';

const ITEMS_PER_TURN = 1000;

/** Lets other work in between: reading a large file waits for nothing, and would hold up requests and heartbeats. */
export async function* paced<Item>(items: AsyncIterable<Item> | Iterable<Item>): AsyncGenerator<Item> {
  let count = 0;
  for await (const item of items) {
    yield item;
    if (++count % ITEMS_PER_TURN === 0) await setImmediate();
  }
}
