import { Liquid, type LiquidOptions } from 'liquidjs';

const FILE_TAGS = ['include', 'render', 'layout'];

/** Liquid with no way to the file system, and with limits on size, time and memory. */
export function createLiquid(options: LiquidOptions = {}): Liquid {
  const engine = new Liquid({
    templates: {},
    strictFilters: true,
    timezoneOffset: 0,
    parseLimit: 100_000,
    renderLimit: 2_000,
    memoryLimit: 10_000_000,
    ...options,
  });
  for (const tag of FILE_TAGS) delete engine.tags[tag];
  return engine;
}
