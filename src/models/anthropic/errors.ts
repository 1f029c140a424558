import { AnthropicError, APIError } from '@anthropic-ai/sdk';
import { MeshflowError, type ErrorCode } from '../../common/errors.js';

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

/** The one place that decides whether a failed call is worth repeating. Other errors come back as they are. */
export function toMeshflowError(error: unknown, model: string): unknown {
  if (!(error instanceof AnthropicError)) return error;
  if (!isApiError(error)) {
    return new MeshflowError('unavailable', `The model's answer broke off: ${error.message}`, { cause: error });
  }
  const [code, advice] = classify(error, model);
  return new MeshflowError(code, `${advice} (${error.apiMessage ?? error.message})`, {
    cause: error,
    details: { status: error.status, type: error.type, errorCode: error.errorCode, requestId: error.requestID },
    retryAfterMs: retryAfterOf(error.headers),
  });
}

function isApiError(error: unknown): error is APIError {
  return error instanceof APIError;
}

function classify(error: APIError, model: string): [ErrorCode, string] {
  if (error.errorCode?.endsWith('spend_limit_reached')) {
    return ['misconfigured', "The Anthropic account's spend limit is reached. Raise it, then retry the run."];
  }
  const status = error.status ?? STATUS_OF_TYPE[error.type ?? ''] ?? 500;
  switch (status) {
    case 401:
      return ['misconfigured', 'The Anthropic API refused the key. Correct ANTHROPIC_API_KEY, then retry the run.'];
    case 402:
      return ['misconfigured', "The Anthropic account's billing needs attention. Settle it, then retry the run."];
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
