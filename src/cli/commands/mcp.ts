import type { Command } from 'commander';
import { clientCommand, type ClientOptions } from '../client-command.js';
import { connectClient } from '../client.js';
import { note } from '../output.js';

export function register(program: Command): void {
  clientCommand(program, 'mcp').description('serve MCP over stdio, for clients that start a command').action(serveMcp);
}

async function serveMcp(options: ClientOptions): Promise<void> {
  // Hosts show why a command would not start, but bury what goes wrong later.
  await (await connectClient(options)).json('GET', '/api/me');

  const { relayStdio } = await import('../../mcp/server/stdio.js');
  const headers = { accept: 'application/json, text/event-stream' };
  await relayStdio({
    // Found anew each time, since a restarted server may have another port.
    post: async (json) => (await connectClient(options)).send('POST', '/mcp', { json, headers }),
    report: note,
  });
}
