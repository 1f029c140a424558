import type { Command } from 'commander';
import type { ExportSummary, ImportSummary } from '../../mesh/folder/index.js';
import { cleanPath } from '../../mesh/paths.js';
import { RULE_TYPES } from '../../hindsight/rules.js';
import { clientCommand, type ClientOptions } from '../client-command.js';
import { connectClient } from '../client.js';
import { note, oneLine, print, printJson, startProgress } from '../output.js';

interface ImportOptions extends ClientOptions {
  namespace?: string;
  keepExisting?: boolean;
  access?: boolean;
}

export function register(program: Command): void {
  clientCommand(program, 'import <dir>')
    .summary('load a folder as nodes')
    .description('Loads a folder as nodes. A bad file gives a warning and stops nothing; a second run changes nothing.')
    .option('--namespace <path>', 'put the nodes below this path')
    .option('--keep-existing', 'leave alone the nodes and files that exist')
    .option('--access', 'also load grants and group memberships')
    .action(importFrom);
  clientCommand(program, 'export <path> <dir>')
    .description('write a node and all below it to a folder that `import` reads back')
    .option('--rules', 'leave out the records, so that importing the folder later cannot set one back')
    .action(exportTo);
}

async function importFrom(dir: string, { data, json, namespace, ...options }: ImportOptions): Promise<void> {
  const [{ importFolder }, { remoteMesh }] = await loadFolderCode();
  const progress = startProgress();
  const summary = await importFolder(remoteMesh(await connectClient({ data })), dir, {
    ...options,
    namespace: namespace && cleanPath(namespace),
    onProgress: (soFar) => progress.show(`Importing: ${describeImport(soFar)}`),
  }).finally(progress.clear);

  const loadedNothing = summary.created + summary.updated + summary.unchanged === 0;
  if (summary.kept || (loadedNothing && summary.warnings.length > 0)) process.exitCode = 1;
  for (const warning of summary.warnings) note(`Warning: ${oneLine(warning)}`);
  if (json) return printJson({ ...summary, warnings: summary.warnings.length, messages: summary.warnings });
  print(`Nodes: ${describeImport(summary)}.`);
  if (summary.kept) note(`Broken, so the stored page was kept: ${oneLine(summary.kept.join(', '))}`);
}

async function exportTo(path: string, dir: string, options: ClientOptions & { rules?: boolean }): Promise<void> {
  const [{ exportFolder }, { remoteMesh }] = await loadFolderCode();
  const progress = startProgress();
  const summary = await exportFolder(remoteMesh(await connectClient(options)), cleanPath(path), dir, {
    types: options.rules ? RULE_TYPES : undefined,
    onProgress: (soFar) => progress.show(`Exporting: ${describeExport(soFar)}`),
  }).finally(progress.clear);

  if (options.json) printJson(summary);
  else print(`Wrote ${describeExport(summary)} to ${dir}.`);
}

function loadFolderCode(): Promise<[typeof import('../../mesh/folder/index.js'), typeof import('../remote-mesh.js')]> {
  return Promise.all([import('../../mesh/folder/index.js'), import('../remote-mesh.js')]);
}

function describeImport({ created, updated, unchanged, skipped }: ImportSummary): string {
  return `${created} created, ${updated} updated, ${unchanged} unchanged, ${skipped} skipped`;
}

function describeExport({ nodes, files }: ExportSummary): string {
  return `${nodes} node(s) and ${files} file(s)`;
}
