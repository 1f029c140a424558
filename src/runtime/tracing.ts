import type { Environment } from './settings.js';
import type { Stoppable } from './teardown.js';

const SWITCHES = ['OTEL_EXPORTER_OTLP_ENDPOINT', 'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'OTEL_TRACES_EXPORTER'];

/** Exports traces if OpenTelemetry's variables say where to. Its SDK reads those, and all the others, itself. */
export async function startTracing(env: Environment): Promise<Stoppable> {
  if (!SWITCHES.some((name) => env[name]?.trim())) return { stop: () => Promise.resolve() };
  const { NodeSDK, resources } = await import('@opentelemetry/sdk-node');
  const resource = resources.defaultResource().merge(resources.resourceFromAttributes({ 'service.name': 'meshflow' }));
  const sdk = new NodeSDK({ resource, metricReaders: [], logRecordProcessors: [] });
  sdk.start();
  return { stop: () => sdk.shutdown() };
}
