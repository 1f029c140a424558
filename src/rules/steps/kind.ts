// What a kind of step says of itself: its form, what it does, and what can be checked before its page is saved.
import { z } from 'zod';
import type { References } from '../checks/references.js';
import type { Scope } from '../checks/scope.js';
import type { At, Ended } from '../interpreter.js';

export interface StepKind<Schema extends z.ZodType = z.ZodType> {
  schema: Schema;
  /** Shown with a mistake in its shape. */
  form: string;
  /** It writes nothing and reaches nobody, so the page's prose need not have been asked for its veto yet. */
  goesBeforeProse?: true;
  /** It may look at facts that it does not name. */
  usesAnyFact?: true;
  perform(given: z.output<Schema>, at: At): Promise<Ended | void> | Ended | void;
  /** The search queries in it, by the name of their place. */
  queries?(given: z.output<Schema>): Record<string, string>;
  /** What it names that is not there. */
  faults?(given: z.output<Schema>, references: References): Promise<(string | undefined)[]>;
  /** Tells the scope of the facts that later steps may use. `isSure` if it runs whenever the next step does. */
  sets?(given: z.output<Schema>, scope: Scope, isSure: boolean): Promise<void> | void;
}

export const text = z.string().min(1);
export const values = z.record(z.string(), z.unknown());

const language = z.string().regex(/^[a-z]{2}$/, 'a language is two small letters, such as en or de');

export const wording = z.union([
  text,
  z.record(language, text).refine((texts) => Object.keys(texts).length > 0, 'is empty'),
]);
/** One text, or one for each language. */
export type Wording = z.infer<typeof wording>;
