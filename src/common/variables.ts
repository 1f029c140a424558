// The kinds of value that environment variables hold.
import { z } from 'zod';

export const text = z.string().trim().optional();

export const webAddress = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// address' })
  .transform((url) => url.replace(/\/+$/, ''))
  .optional();

/** How a node names a secret. */
export const secretName = z
  .string()
  .regex(/^MESHFLOW_SECRET_\w+$/, 'must name an environment variable that starts with MESHFLOW_SECRET_');

/** A variable that holds a JSON object of named entries. */
export function namedEntries<Entry extends z.ZodType>(
  entry: Entry,
): z.ZodType<Record<string, z.output<Entry>> | undefined> {
  const json = z.string().transform((given, context): unknown => {
    try {
      return JSON.parse(given);
    } catch {
      context.addIssue('must be a JSON object');
      return z.NEVER;
    }
  });
  return json.pipe(z.record(z.string(), entry)).optional();
}
