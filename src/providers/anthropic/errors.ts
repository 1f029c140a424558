import { AnthropicError, APIError } from '@anthropic-ai/sdk';
import { hasCode, MeshflowError, type ErrorCode } from '../../common/errors.js';

/** An error inside a stream comes after the 200, so only its type tells what it is. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
};

/** Empty credit and a spend limit that the account set itself come as a plain 400, so only the wording tells. */
const OUT_OF_MONEY = /credit balance is too low|reached your specified (workspace )?API usage limits/i;
const EMPTY_CREDIT =
  "Empty credit: the Anthropic account has no credit left, or has reached its spend limit. Top it up or raise the limit in Anthropic's Console, and runs go on by themselves.";

/** The one place that decides whether a failed call is worth repeating. Other errors come back as they are. */
export function toMeshflowError(error: unknown, model: string): unknown {
  if (!(error instanceof AnthropicError)) return error;
  if (!isApiError(error)) {
    return new MeshflowError('unavailable', `The model's answer broke off: ${error.message}`, { cause: error });
  }
  const isEmpty = isOutOfMoney(error);
  const [code, advice] = isEmpty ? (['unavailable', EMPTY_CREDIT] as const) : classify(error, model);
  return new MeshflowError(code, `${advice} (${error.apiMessage ?? error.message})`, {
    cause: error,
    details: { status: error.status, type: error.type, errorCode: error.errorCode, requestId: error.requestID },
    retryAfterMs: retryAfterOf(error.headers),
    outage: isEmpty ? 'empty_credit' : undefined,
  });
}

/** Whether the API refused the thinking blocks of earlier turns, which it does without an error code. */
export function refusesThinking(error: unknown): boolean {
  return hasCode(error, 'invalid_input') && isApiError(error.cause) && /thinking/i.test(error.cause.message);
}

function isOutOfMoney(error: APIError): boolean {
  return (
    statusOf(error) === 402 || error.errorCode?.endsWith('spend_limit_reached') || OUT_OF_MONEY.test(error.message)
  );
}

function statusOf(error: APIError): number {
  return error.status ?? STATUS_OF_TYPE[error.type ?? ''] ?? 500;
}

function isApiError(error: unknown): error is APIError {
  return error instanceof APIError;
}

function classify(error: APIError, model: string): [ErrorCode, string] {
  const status = statusOf(error);
  switch (status) {
    case 401:
      return ['misconfigured', 'The Anthropic API refused the key. Correct ANTHROPIC_API_KEY, then retry the run.'];
    case 403:
      return ['misconfigured', `ANTHROPIC_API_KEY may not use ${model}. Choose another key or model.`];
    case 404:
      return [
        'misconfigured',
        `${model} was not found. Check MESHFLOW_MODEL_*, and that ANTHROPIC_BASE_URL has no /v1.`,
      ];
    case 413:
      return ['too_large', 'The request is too large for the Anthropic API. Split the task.'];
    case 429:
      return ['rate_limited', 'The Anthropic API is limiting the rate of calls.'];
    default:
      return status >= 500 || status === 408 || status === 409
        ? ['unavailable', 'The Anthropic API is overloaded or out of reach. If this lasts, check ANTHROPIC_BASE_URL.']
        : ['invalid_input', 'The Anthropic API refused the request.'];
  }
}

function retryAfterOf(headers: Headers | undefined): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const candidates = [Number(headers?.get('retry-after-ms')), Number(after) * 1000, Date.parse(after) - Date.now()];
  return candidates.find((milliseconds) => milliseconds > 0);
}
