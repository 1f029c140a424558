import { AnthropicError, APIError } from '@anthropic-ai/sdk';
import { MeshflowError } from '../../common/errors.js';
import { rootMessageOf, ServiceError } from '../service-error.js';

/** An error inside a stream comes after the 200, so only its type tells what it is. Bedrock has types of its own. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  validationException: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  throttlingException: 429,
};

/** Empty credit and a spend limit that the account set itself come as a plain 400, so only the wording tells. */
const OUT_OF_MONEY = /credit balance is too low|reached your specified (workspace )?API usage limits/i;

/** Errors that are not the SDK's come back as they are. */
export function toServiceError(error: unknown): unknown {
  if (!(error instanceof AnthropicError)) return error;
  // Getting a token failed.
  for (let cause = error.cause; cause instanceof Error; cause = cause.cause)
    if (cause instanceof MeshflowError) return cause;
  if (!isApiError(error)) return new ServiceError(rootMessageOf(error), { status: 500, cause: error });

  const status = error.status ?? STATUS_OF_TYPE[error.type ?? ''] ?? 500;
  return new ServiceError(error.apiMessage ?? rootMessageOf(error), {
    ...{ status, headers: error.headers, requestId: error.requestID, cause: error },
    isOutOfMoney:
      status === 402 || error.errorCode?.endsWith('spend_limit_reached') || OUT_OF_MONEY.test(error.message),
  });
}

function isApiError(error: unknown): error is APIError {
  return error instanceof APIError;
}
