import type { z } from 'zod';
import type { Mesh } from '../../mesh/mesh.js';

/** One key of a trigger's `on`. */
export interface TriggerKind<Schema extends z.ZodType = z.ZodType> {
  schema: Schema;
  needsAdmin?: true;
  /** It is of use without a page, since it can answer a wait. */
  needsNoPage?: true;
  /** Throws what is wrong with it as it is written, and the remedy. */
  check?(given: z.output<Schema>): void;
  /** Throws a refusal if it cannot work as things stand. */
  checkReady?(
    given: z.output<Schema>,
    world: { mesh: Mesh; env: Record<string, string | undefined> },
  ): Promise<void> | void;
  /** With this, a timer starts its runs. Any other kind starts them with `startEvent`. */
  nextTime?(given: z.output<Schema>, after: Date, timeZone: string): Date;
}
