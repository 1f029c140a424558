import { destination, pino, stdTimeFunctions, type Logger } from 'pino';

/** JSON lines on stderr, which leaves stdout to what a command prints for a person. */
export function createLogger(level: string): Logger {
  return pino(
    { level, timestamp: stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    destination({ fd: 2, sync: true }),
  );
}
