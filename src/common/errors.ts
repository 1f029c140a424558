/** Stable codes: callers branch on these, never on the wording. */
export type ErrorCode =
  | 'invalid_input'
  | 'invalid_query'
  | 'schema_mismatch'
  | 'unauthenticated'
  | 'forbidden'
  | 'not_found'
  | 'already_exists'
  | 'conflict'
  | 'too_large'
  | 'too_slow'
  | 'rate_limited'
  | 'misconfigured'
  | 'budget_exceeded'
  | 'unavailable';

export type Outage = 'empty_credit' | 'daily_budget' | 'full_disk';

export interface ErrorOptions {
  cause?: unknown;
  /** Data for the reader, such as the expected schema or the place of a fault. */
  details?: Record<string, unknown>;
  /** How long the other side asked us to wait. */
  retryAfterMs?: number;
  /** Names an outage that lasts until a person or the calendar ends it. */
  outage?: Outage;
}

/** An expected failure. Its message names the cause and the remedy, for a person or a model. */
export class MeshflowError extends Error {
  override readonly name = 'MeshflowError';
  readonly details?: Record<string, unknown>;
  readonly retryAfterMs?: number;
  readonly outage?: Outage;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options: ErrorOptions = {},
  ) {
    super(message, { cause: options.cause });
    this.details = options.details;
    this.retryAfterMs = options.retryAfterMs;
    this.outage = options.outage;
  }

  /** Whether the same call can succeed later with nothing changed. */
  get isPassing(): boolean {
    return this.code === 'unavailable' || this.code === 'rate_limited';
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is MeshflowError {
  return error instanceof MeshflowError && codes.includes(error.code);
}

/** A refusal that waiting cannot cure, as opposed to an outage or a bug. */
export function isRefusal(error: unknown): error is MeshflowError {
  return error instanceof MeshflowError && !error.isPassing;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For `catch`: a refusal gives undefined, and anything else is thrown on. */
export function unlessRefused(error: unknown): undefined {
  if (isRefusal(error)) return undefined;
  throw error;
}
