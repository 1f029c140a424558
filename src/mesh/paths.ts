export const MAX_PATH_LENGTH = 1000;

const WRAPPING_QUOTES = /^(["'`])(.*)\1$/s;

/** Turns a path as people and models type it (`"@/ACME/x"`) into a plain one. */
export function cleanPath(argument: string): string {
  return argument.trim().replace(WRAPPING_QUOTES, '$2').trim().replace(/^@/, '').replace(/^\//, '');
}

/** Paths keep their case and compare without it: two paths are the same when their keys are. */
export function pathKey(path: string): string {
  // A final sigma depends on what follows it, which would give a path another key than its children start with.
  return path.normalize('NFC').toLowerCase().replaceAll('ς', 'σ');
}

export function samePath(one: string, other: string): boolean {
  return pathKey(one) === pathKey(other);
}

export function partitionOf(path: string): string {
  return path.split('/', 1)[0] ?? '';
}

/** `''` for a root. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function idOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function joinPath(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join('/');
}

/** Whether `path` is `top` or lies below it. Everything is within `''`. */
export function isWithin(path: string, top: string): boolean {
  return top === '' || `${pathKey(path)}/`.startsWith(`${pathKey(top)}/`);
}

/** The path and all above it, from the partition down. */
export function lineageOf(path: string): string[] {
  const segments = path === '' ? [] : path.split('/');
  return segments.map((_, index) => segments.slice(0, index + 1).join('/'));
}

/** Where `path`, which is within `from`, lands when `from` becomes `to`. */
export function rebase(path: string, from: string, to: string): string {
  return joinPath(to, ...path.split('/').slice(lineageOf(from).length));
}

/** The path before the last segment that starts with `_`, which is a satellite's default `mainNode`. */
export function hostOf(path: string): string | undefined {
  const index = path.lastIndexOf('/_');
  return index > 0 ? path.slice(0, index) : undefined;
}
