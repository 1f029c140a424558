import { APIError, OpenAIError } from 'openai';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { CONTEXT_FULL, fault, type Fault } from '../provider.js';
import { rootMessageOf, ServiceError } from '../service-error.js';

const OUT_OF_MONEY = /insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded/;
const FILTERED = /\b(content_filter|invalid_prompt|content_policy_violation)\b/;
const TOO_LONG =
  /context_length_exceeded|exceed_context_size|maximum context length|context (size|window|length)|prompt is too long|Input tokens exceed/i;

export function toServiceError(error: unknown): unknown {
  // Getting a token failed.
  if (error instanceof OpenAIError && error.cause instanceof MeshflowError) return error.cause;
  if (error instanceof MeshflowError) return error;
  if (!isApiError(error))
    return new ServiceError(error instanceof Error ? rootMessageOf(error) : messageOf(error), { status: 500 });

  const kinds = [...new Set([error.code, error.type])].filter((kind) => typeof kind === 'string').join(', ');
  const message = rootMessageOf(error).replace(/^\d{3} /, '') + (kinds && ` [${kinds}]`);
  return new ServiceError(message, {
    ...{ status: statusOf(error, message), headers: error.headers, requestId: error.requestID, cause: error },
    isOutOfMoney: error.status === 402 || OUT_OF_MONEY.test(kinds),
  });
}

function statusOf({ status, code }: APIError, message: string): number {
  // One request that is over a minute's allowance will never pass.
  if (status === 429 && /^Request too large/.test(message)) return 413;
  // An error inside a stream has no status, but some servers give one as its code.
  return status ?? (Number(code) || 500);
}

/** A refusal that is the answer to this conversation, and no fault of the service or its settings. */
export function faultIn({ message, facts: { status } }: ServiceError): Fault | undefined {
  if (status !== 400) return undefined;
  if (FILTERED.test(message)) return fault('refusal', `The model refused to answer. ${message}`, false);
  return TOO_LONG.test(message) ? { ...CONTEXT_FULL, reason: `${CONTEXT_FULL.reason} (${message})` } : undefined;
}

function isApiError(error: unknown): error is APIError {
  return error instanceof APIError;
}
