import { parseArgs } from 'node:util';

/** Reads flags that are whole numbers, or lists of them with commas where the default is a list. */
export function readSizes<Sizes extends Record<string, number | number[]>>(defaults: Sizes): Sizes {
  const options = Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: 'string' as const }]));
  const given = Object.entries(parseArgs({ options }).values).map(([name, text = '']) => {
    const isList = Array.isArray(defaults[name]);
    if (!(isList ? /^[1-9]\d*(,[1-9]\d*)*$/ : /^[1-9]\d*$/).test(text)) {
      throw new Error(`--${name} must be written like ${defaults[name]}.`);
    }
    return [name, isList ? text.split(',').map(Number) : Number(text)];
  });
  return { ...defaults, ...Object.fromEntries(given) };
}
