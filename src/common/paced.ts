// Long work that waits for nothing would hold up requests and heartbeats, so it pauses now and then.
import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 20;
/** Shared, so that many short loops in a row pause as one long one does. */
let sliceEnds = 0;

async function pause(): Promise<void> {
  await setImmediate();
  sliceEnds = performance.now() + SLICE_MS;
}

export async function* paced<Item>(items: AsyncIterable<Item> | Iterable<Item>): AsyncGenerator<Item> {
  for await (const item of items) {
    yield item;
    if (performance.now() >= sliceEnds) await pause();
  }
}

/** For a loop of arithmetic, in which a promise for each item would cost more than its work. */
export async function inSlices<Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> {
  for (const item of items) {
    work(item);
    if (performance.now() >= sliceEnds) await pause();
  }
}
