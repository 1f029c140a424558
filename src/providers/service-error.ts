// The one place that decides whether a failed call is worth repeating.
import { MeshflowError, type ErrorCode } from '../common/errors.js';
import type { Service } from './provider.js';

/** A service that bids us wait longer than this has run out of a quota, and is as good as down. */
const LONGEST_RATE_LIMIT_MS = 60_000;

interface Facts {
  /** 500 where the service was not reached, or broke off. */
  status: number;
  headers?: Headers;
  isOutOfMoney?: boolean;
  requestId?: string | null;
  cause?: unknown;
}

/** What a service said, whichever protocol it speaks. */
export class ServiceError extends Error {
  constructor(
    message: string,
    readonly facts: Facts,
  ) {
    super(message, { cause: facts.cause });
  }
}

export function explain({ message, facts }: ServiceError, service: Service, model: string): MeshflowError {
  const { status, headers, isOutOfMoney, requestId, cause } = facts;
  const emptyCredit = `Empty credit: the account for ${model} has no credit left, or has reached its spend limit. Top it up or raise the limit, and runs go on by themselves.`;
  const [code, advice] = isOutOfMoney ? (['unavailable', emptyCredit] as const) : classify(status, service, model);
  return new MeshflowError(code, `${advice} (${message})`, {
    cause,
    details: { model, status, requestId },
    retryAfterMs: retryAfterOf(headers),
    outage: isOutOfMoney ? 'empty_credit' : undefined,
  });
}

/** Whether the model's service cannot serve for now, as opposed to a budget, the database or the request. */
export function isModelOutage(error: unknown): error is MeshflowError {
  if (!(error instanceof MeshflowError) || error.details?.model === undefined) return false;
  return error.code === 'rate_limited' ? (error.retryAfterMs ?? 0) > LONGEST_RATE_LIMIT_MS : error.isPassing;
}

function classify(status: number, { title, credentials, address }: Service, model: string): [ErrorCode, string] {
  switch (status) {
    case 401:
      return ['misconfigured', `${title} refused the key. Correct ${credentials}, then retry the run.`];
    case 403:
      return ['misconfigured', `${credentials} may not use ${model}. Choose another key or model.`];
    case 404:
      return ['misconfigured', `${model} was not found. Check the model's name, and ${address}.`];
    case 413:
      return ['too_large', `${title} takes no request of this size. Split the task.`];
    case 429:
      return ['rate_limited', `${title} is limiting the rate of calls.`];
    default:
      return status >= 500 || status === 408 || status === 409
        ? ['unavailable', `${title} is overloaded or out of reach. If this lasts, check ${address}.`]
        : ['invalid_input', `${title} refused the request.`];
  }
}

function retryAfterOf(headers: Headers | undefined): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const candidates = [Number(headers?.get('retry-after-ms')), Number(after) * 1000, Date.parse(after) - Date.now()];
  return candidates.find((milliseconds) => milliseconds > 0);
}

/** An SDK says only "Connection error", and keeps the reason in its causes. */
export function rootMessageOf(error: Error): string {
  return error.cause instanceof Error && error.cause.message ? rootMessageOf(error.cause) : error.message;
}
