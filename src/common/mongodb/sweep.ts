import { isOutage } from './outage.js';

/**
 * Finishes what a crash left undone. An item that always fails must not keep the later ones waiting for ever, so its
 * error is thrown only at the end. In an outage they would all fail.
 */
export async function sweepEach<Item>(
  items: AsyncIterable<Item> | Iterable<Item>,
  finish: (item: Item) => Promise<unknown>,
): Promise<void> {
  const errors: unknown[] = [];
  for await (const item of items) {
    await finish(item).catch((error: unknown) => {
      if (isOutage(error)) throw error;
      errors.push(error);
    });
  }
  if (errors.length > 0) throw errors[0];
}
