#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { Command } from 'commander';
import { MeshflowError, messageOf } from '../common/errors.js';
import { VERSION } from '../common/version.js';
import * as doctor from './commands/doctor.js';
import * as folders from './commands/folders.js';
import * as ingest from './commands/ingest.js';
import * as mailbox from './commands/mailbox.js';
import * as mcp from './commands/mcp.js';
import * as nodes from './commands/nodes.js';
import * as rehearse from './commands/rehearse.js';
import * as runs from './commands/runs.js';
import * as serve from './commands/serve.js';
import * as token from './commands/token.js';
import * as undo from './commands/undo.js';
import * as up from './commands/up.js';
import * as worker from './commands/worker.js';
import { note } from './output.js';

const GROUPS = {
  'Run the platform:': [up, serve, worker],
  'Start and inspect work:': [ingest, runs, rehearse, undo],
  'Work with the mesh:': [nodes, folders, mcp],
  'Upkeep:': [mailbox, token, doctor],
};

const EPILOGUE = `
All but up, serve and worker talk to a running server: that of the data folder
(--data, by default .meshflow), or the one at MESHFLOW_URL with MESHFLOW_TOKEN.`;

function createProgram(): Command {
  const program = new Command('meshflow')
    .description('Durable agents for a shared mailbox, instructed by a versioned mesh of nodes')
    .version(VERSION)
    .showHelpAfterError('Add --help to see how it is used.')
    .addHelpText('after', EPILOGUE);
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const command of commands) command.register(program);
  }
  return program.helpCommand(true);
}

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
  if (existsSync('.env')) process.loadEnvFile();
  await createProgram().parseAsync();
} catch (error) {
  note(explain(error));
  process.exitCode = 1;
}
