import { randomBytes } from 'node:crypto';

/** In hex, because mail programs cut a final `-` or `_` off a link. */
export function newSecret(): string {
  return randomBytes(24).toString('hex');
}
