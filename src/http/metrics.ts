import type { RequestHandler } from 'express';
import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Runs } from '../runs/runs.js';

export function createMetrics(runs: Runs): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  new Gauge({
    name: 'meshflow_open_runs',
    help: 'Runs that are running, or waiting for a person',
    labelNames: ['status'],
    registers: [registry],
    async collect() {
      for (const [status, count] of Object.entries(await runs.countOpen())) this.set({ status }, count);
    },
  });
  return registry;
}

/** Labels by route, never by path: paths are users' text, and without number. */
export function timeRequests(registry: Registry): RequestHandler {
  const duration = new Histogram({
    name: 'meshflow_http_request_duration_seconds',
    help: 'Time from a request to the end of its answer',
    labelNames: ['route', 'status'],
    registers: [registry],
  });
  return (_req, res, next) => {
    const stop = duration.startTimer();
    res.once('finish', () => stop({ route: String(res.locals.routeId ?? 'other'), status: res.statusCode }));
    next();
  };
}
