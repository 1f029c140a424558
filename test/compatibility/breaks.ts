/** A public name a line, such as `tool Get > path (required)`. Each line's parent is a line too. */
export type Surface = string[];

export const STEP = ' > ';
export const REQUIRED = ' (required)';

/** What would stop a program that was written against `released`. */
export function breaksOf(released: Surface, present: Surface): string[] {
  const nameOf = (line: string) => line.replace(REQUIRED, '');
  const parentOf = (line: string) => line.slice(0, line.lastIndexOf(STEP));
  const [oldNames, names] = [new Set(released.map(nameOf)), new Set(present.map(nameOf))];
  const demanded = present.filter((line) => line.endsWith(REQUIRED) && oldNames.has(parentOf(line)));
  return [
    ...[...oldNames].filter((name) => !names.has(name)).map((name) => `Removed: ${name}`),
    ...demanded.filter((line) => !released.includes(line)).map((line) => `Newly required: ${nameOf(line)}`),
  ];
}
