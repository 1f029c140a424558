// Spans for OpenTelemetry. They cost nothing until an SDK is started, and hold no text of any mail.
import {
  context,
  propagation,
  ROOT_CONTEXT,
  SpanStatusCode,
  trace,
  type Attributes,
  type Span,
} from '@opentelemetry/api';
import { MeshflowError } from './errors.js';

/** A span that other processes can go on from, in the headers of the configured propagators. */
export type TraceLink = Record<string, string>;

interface SpanOptions {
  attributes?: Attributes;
  /** Without it, the span goes below the one at hand. */
  below?: TraceLink;
}

const tracer = trace.getTracer('meshflow');

export function inSpan<Result>(
  name: string,
  { attributes, below }: SpanOptions,
  work: (span: Span) => Promise<Result>,
): Promise<Result> {
  const parent = below ? propagation.extract(ROOT_CONTEXT, below) : context.active();
  return tracer.startActiveSpan(name, { attributes }, parent, async (span) => {
    try {
      return await work(span);
    } catch (error) {
      // A message may quote a mail.
      markFailed(span, error instanceof MeshflowError ? error.code : 'internal');
      throw error;
    } finally {
      span.end();
    }
  });
}

export function markFailed(span: Span, type: string): void {
  span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR });
}

/** Marks the start of work that goes on elsewhere. Undefined while nothing is traced. */
export function linkFrom(name: string, attributes: Attributes): TraceLink | undefined {
  const span = tracer.startSpan(name, { attributes });
  const link: TraceLink = {};
  propagation.inject(trace.setSpan(ROOT_CONTEXT, span), link);
  span.end();
  return Object.keys(link).length > 0 ? link : undefined;
}
