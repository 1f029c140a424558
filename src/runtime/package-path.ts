import { fileURLToPath } from 'node:url';

/** A file or folder that ships with the package, wherever it is installed. */
export function packagePath(relative: string): string {
  return fileURLToPath(new URL(`../../${relative}`, import.meta.url));
}
