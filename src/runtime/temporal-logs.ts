import { IllegalStateError } from '@temporalio/common';
import { Runtime, type Logger as TemporalLogger, type LogLevel, type LogMetadata } from '@temporalio/worker';
import type { Logger } from 'pino';
import { messageOf } from '../common/errors.js';

// The SDK's `info` is its own bookkeeping.
const LEVELS = { TRACE: 'trace', DEBUG: 'trace', INFO: 'debug', WARN: 'warn', ERROR: 'error' } as const;

/** Sends the Temporal SDK's logs to ours, and keeps its hands off the signals. The first call in a process counts. */
export function adoptTemporalRuntime(logger: Logger): void {
  const log = (level: LogLevel, message: string, meta: LogMetadata = {}): void => {
    // Only named fields pass, since the others can hold a call's arguments.
    const { workflowId, activityType, attempt, error } = meta as Record<string, unknown>;
    const reason = error === undefined ? undefined : messageOf(error);
    logger[LEVELS[level]]({ source: 'temporal', workflowId, activityType, attempt, reason }, message);
  };
  const bridge: TemporalLogger = {
    log,
    trace: log.bind(null, 'TRACE'),
    debug: log.bind(null, 'DEBUG'),
    info: log.bind(null, 'INFO'),
    warn: log.bind(null, 'WARN'),
    error: log.bind(null, 'ERROR'),
  };
  const logging = { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } as const;
  try {
    Runtime.install({ logger: bridge, shutdownSignals: [], telemetryOptions: { logging } });
  } catch (error) {
    if (!(error instanceof IllegalStateError)) throw error;
  }
}
