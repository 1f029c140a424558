import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler, Request, Response } from 'express';
import type { Logger } from 'pino';
import { z } from 'zod';
import { MeshflowError, type ErrorCode } from '../common/errors.js';
import { isDiskFull, isOutage, MONGODB_FULL } from '../common/mongodb/outage.js';

const STATUS_OF: Record<ErrorCode, number> = {
  invalid_input: 400,
  invalid_query: 400,
  unauthenticated: 401,
  budget_exceeded: 402,
  forbidden: 403,
  not_found: 404,
  already_exists: 409,
  conflict: 409,
  too_large: 413,
  schema_mismatch: 422,
  too_slow: 422,
  rate_limited: 429,
  misconfigured: 500,
  unavailable: 503,
};

const HTTP_ONLY_CODES = ['method_not_allowed', 'internal'] as const;

/** RFC 9457. */
export const problemSchema = z.looseObject({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string().describe('The cause and the remedy'),
  code: z.enum([...Object.keys(STATUS_OF), ...HTTP_ONLY_CODES]).describe('Stable: branch on this, not on the wording'),
});
export type Problem = z.infer<typeof problemSchema>;

/** A refusal whose status does not follow from its code. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    readonly code: ErrorCode | (typeof HTTP_ONLY_CODES)[number],
    message: string,
  ) {
    super(message);
  }
}

/** What a client may know of an error. The cause of an unexpected one stays in the log. */
export function problemOf(error: unknown): Problem {
  if (error instanceof MeshflowError) {
    return { ...error.details, ...problem(STATUS_OF[error.code], error.code, error.message) };
  }
  if (error instanceof HttpError) return problem(error.status, error.code, error.message);
  if (error instanceof URIError) return problem(400, 'invalid_input', 'The address has a broken % escape.');
  if (isDiskFull(error)) return problem(503, 'unavailable', MONGODB_FULL);
  if (isOutage(error)) {
    return problem(503, 'unavailable', 'MongoDB is not reachable. Try again shortly, or run `meshflow doctor`.');
  }
  return problem(500, 'internal', "Something went wrong on the server. The server's log has the cause.");
}

function problem(status: number, code: string, detail: string): Problem {
  return { type: 'about:blank', title: STATUS_CODES[status] ?? 'Error', status, detail, code };
}

/** Writes the problem as a page. The status is already set. */
export type ShowProblem = (problem: Problem, req: Request, res: Response) => void;

export function answerWithProblem(logger: Logger, showProblem?: ShowProblem): ErrorRequestHandler {
  return (error: unknown, req, res, _next) => {
    if (res.closed) return;
    const answer = problemOf(error);
    const request = { method: req.method, route: res.locals.routeId as unknown };
    if (answer.code === 'unavailable') logger.warn(request, answer.detail);
    else if (answer.status >= 500) logger.error({ ...request, err: error }, 'A request failed');
    if (res.headersSent) return void res.destroy();

    // A client that is still sending reads the answer only once its body has been taken.
    req.resume();
    if (answer.status === 401) res.set('WWW-Authenticate', String(res.locals.challenge ?? 'Bearer realm="Meshflow"'));
    if (error instanceof MeshflowError && error.retryAfterMs) {
      res.set('Retry-After', String(Math.ceil(error.retryAfterMs / 1000)));
    }
    res.status(answer.status);
    if (showProblem && wantsPage(req)) showProblem(answer, req, res);
    else res.type('application/problem+json').json(answer);
  };
}

function wantsPage(req: Request): boolean {
  return !req.path.startsWith('/api/') && req.accepts('json', 'html') === 'html';
}
