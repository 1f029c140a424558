#!/usr/bin/env node
import { statSync } from 'node:fs';
import { MeshflowError, messageOf } from '../common/errors.js';
import { note } from './output.js';
import { createProgram } from './program.js';

/** Our own refusals and the system's (a missing file, say) explain themselves. Anything else is a bug. */
function explain(error: unknown): string {
  const isBug = error instanceof Error && !(error instanceof MeshflowError) && !('syscall' in error);
  return isBug && error.stack ? error.stack : `Error: ${messageOf(error)}`;
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  // A Python environment is often a folder of this name.
  if (statSync('.env', { throwIfNoEntry: false })?.isDirectory() === false) process.loadEnvFile();
  await createProgram().parseAsync();
} catch (error) {
  note(explain(error));
  process.exitCode = 1;
}
