import { Command } from 'commander';
import { VERSION } from '../common/version.js';
import * as autonomy from './commands/autonomy.js';
import * as backup from './commands/backup.js';
import * as connect from './commands/connect.js';
import * as doctor from './commands/doctor.js';
import * as erase from './commands/erase.js';
import * as examples from './commands/examples.js';
import * as folders from './commands/folders.js';
import * as ingest from './commands/ingest.js';
import * as mailbox from './commands/mailbox.js';
import * as mcp from './commands/mcp.js';
import * as nodes from './commands/nodes.js';
import * as proposals from './commands/proposals.js';
import * as records from './commands/records.js';
import * as rehearse from './commands/rehearse.js';
import * as review from './commands/review.js';
import * as runs from './commands/runs.js';
import * as serve from './commands/serve.js';
import * as token from './commands/token.js';
import * as trial from './commands/trial.js';
import * as undo from './commands/undo.js';
import * as up from './commands/up.js';
import * as why from './commands/why.js';
import * as worker from './commands/worker.js';

const GROUPS = {
  'Run the platform:': [up, serve, worker, backup],
  'Start and inspect work:': [ingest, review, runs, why, rehearse, trial, undo],
  'Learn from reviews:': [examples, proposals, autonomy],
  'Work with the mesh:': [nodes, folders, records, mcp],
  'Upkeep:': [mailbox, connect, erase, token, doctor],
};

const EPILOGUE = `
All but the first group talk to a running server: that of the data folder
(--data, by default .meshflow), or the one at MESHFLOW_URL with MESHFLOW_TOKEN.`;

export function createProgram(): Command {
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
