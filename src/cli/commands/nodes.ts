import type { Command } from 'commander';
import { MeshflowError } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import type { Page } from '../../common/page.js';
import { cleanPath } from '../../mesh/paths.js';
import { adviceOn } from '../../mesh/query/slips.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient, encodePath } from '../client.js';
import { note, print, printJson, printTable } from '../output.js';

const SEARCH_EXAMPLES = `
Examples:
  meshflow search nodeType:Agent
  meshflow search 'name:*plan* status:Open sort:lastModified-desc' --base ACME
  meshflow search 'namespace:ACME/Tasks select:name,status'
  meshflow search -- -status:Done`;

export function register(program: Command): void {
  clientCommand(program, 'get')
    .description('show a node, its children, its schema or one of its files')
    .argument('<path>', "ACME/Plan, 'ACME/*', ACME/Plan/schema/ or ACME/Plan/content/notes.pdf")
    .action(get);
  clientCommand(program, 'search')
    .description('find nodes')
    .argument('<query...>', 'terms that must all hold')
    .option('--base <path>', 'search only below this path')
    .option('--limit <n>', 'how many', positiveInteger, 50)
    .addHelpText('after', SEARCH_EXAMPLES)
    .showHelpAfterError('A query that starts with a minus goes after --. Add --help for examples.')
    .action(search);
}

async function get(argument: string, options: ClientOptions): Promise<void> {
  const path = cleanPath(argument);
  if (!path) throw new MeshflowError('invalid_input', "Name a path. `meshflow get '*'` lists the partitions.");
  const client = await connectClient(options);
  const route = `/api/nodes/${encodePath(path)}`;
  if (path.endsWith('*')) return printRows(await client.list(route, {}), options);

  const found = await client.json<unknown>('GET', route);
  if (options.json) return printJson(found);
  const { stringify } = await import('yaml');
  print(typeof found === 'string' ? found : stringify(found, { lineWidth: 0 }).trimEnd());
}

async function search(terms: string[], options: ClientOptions & { base?: string; limit: number }): Promise<void> {
  const client = await connectClient(options);
  const q = terms.join(' ');
  const page = await client.list<JsonObject>('/api/search', { q, basePath: options.base }, options.limit);
  printRows(page, options);
  const advice = adviceOn(q, page.items.length > 0);
  if (advice && !options.json) note(advice);
}

function printRows(page: Page<JsonObject>, { json }: ClientOptions): void {
  if (json) return printJson(page);
  if (page.items.length === 0) return print('Nothing was found.');
  const keys = [...new Set(page.items.flatMap((row) => Object.keys(row)))];
  const areWholeNodes = keys.includes('createdBy') && keys.includes('lastModifiedBy');
  const columns = areWholeNodes ? ['path', 'nodeType', 'name'] : keys.filter((key) => key !== 'icon');
  printTable(
    columns.map((column) => column.toUpperCase()),
    page.items.map((row) => columns.map((column) => row[column])),
  );
  if (page.next) note('There are more. Narrow the query, or raise --limit.');
}
