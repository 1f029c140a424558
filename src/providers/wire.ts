// Forms that every service takes.
import { randomBytes } from 'node:crypto';

/** Services refuse a blank message. */
export const NOTHING = '(empty)';

/** And half of a surrogate pair, which cutting a text can leave. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\uFFFD');
}

export const filled = (text: string): string => (text.trim() ? wellFormed(text) : NOTHING);

/** Nine letters and digits, which is all that Mistral's models allow. */
export function newCallId(): string {
  return randomBytes(18).toString('base64').replace(/\W/g, '0').slice(0, 9);
}
