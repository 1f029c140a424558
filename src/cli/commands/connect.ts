import type { Command } from 'commander';
import type { Page } from '../../common/page.js';
import type { ServerState } from '../../mcp/outside/oauth/connections.js';
import { clientCommand, type ClientOptions } from '../client-command.js';
import { connectClient } from '../client.js';
import { note, print, printJson, printTable } from '../output.js';

export function register(program: Command): void {
  clientCommand(program, 'connect [server]')
    .description('connect an outside MCP server by OAuth, or list their states (admin only)')
    .action((path: string | undefined, options: ClientOptions) => (path ? connect(path, options) : list(options)));
  clientCommand(program, 'disconnect <server>')
    .description("forget an outside MCP server's tokens (admin only)")
    .action(disconnect);
}

async function list(options: ClientOptions): Promise<void> {
  const page = await (await connectClient(options)).json<Page<ServerState>>('GET', '/api/mcp-servers');
  if (options.json) return printJson(page);
  if (page.items.length === 0) return print('Nothing to connect. Add an McpServer node with a url first.');
  printTable(
    ['SERVER', 'STATE', 'ADDRESS'],
    page.items.map(({ path, state, url }) => [path, state.replace('_', ' '), url]),
  );
}

async function connect(path: string, options: ClientOptions): Promise<void> {
  const client = await connectClient(options);
  const answer = await client.json<{ url: string }>('POST', '/api/mcp-servers/connect', { json: { path } });
  if (options.json) return printJson(answer);
  print(answer.url);
  note('Open it within 15 minutes, in a browser that is signed in to the portal as admin.');
}

async function disconnect(path: string, options: ClientOptions): Promise<void> {
  const client = await connectClient(options);
  const answer = await client.json<{ isRevoked: boolean }>('POST', '/api/mcp-servers/disconnect', { json: { path } });
  if (options.json) return printJson(answer);
  print(`Disconnected ${path}.`);
  if (!answer.isRevoked) note("The other side did not confirm it. Remove Meshflow's access there too.");
}
