import { createHash } from 'node:crypto';

export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}

/** A short id that is the same whenever the parts are, so that a repeated attempt finds the first one's work. */
export function stableId(...parts: string[]): string {
  return sha256(JSON.stringify(parts)).slice(0, 24);
}
