import type { PluginEntry } from './content.js';

const READ_ONLY = ['Get', 'Search', 'SearchChunks', 'GetChunk', 'NavigateTo', 'GetDiagnostics'];
const WRITING = ['Create', 'Update', 'Patch', 'EditContent', 'Delete', 'Move', 'Copy', 'Recycle'];

const PLUGINS = new Map([
  ['mesh', [...READ_ONLY, ...WRITING, 'ImportRecords', 'StartRun']],
  ['version', ['GetVersions', 'GetVersion', 'RestoreVersion', 'RestoreFromPointInTime']],
  ['lsp', ['LspCheckNode', 'LspDiagnosticsForNode', 'execute_script']],
  ['suggest', ['SuggestEdit']],
  ['snowflake', ['Summarize', 'Sentiment']],
]);

interface Plugin {
  name: string;
  /** Empty for all of its tools. */
  methods: string[];
}

/** The tools that the entries give. Of entries with one name, the last counts. A registered tool is a plugin by itself. */
export function toolsOfPlugins(
  entries: PluginEntry[],
  registered: string[] = [],
): { tools: string[]; warnings: string[] } {
  const plugins = new Map(entries.map(parsePlugin).map((plugin) => [plugin.name.toLowerCase(), plugin]));
  const known = new Map([...registered.map((tool): [string, string[]] => [tool.toLowerCase(), [tool]]), ...PLUGINS]);
  const tools: string[] = [];
  const warnings: string[] = [];
  for (const [key, { name, methods }] of plugins) {
    const offered = known.get(key);
    if (!offered) {
      warnings.push(`The unknown plugin '${name}' was skipped. There are Mesh, Version, Lsp, Suggest and Snowflake.`);
      continue;
    }
    tools.push(...offered.filter((tool) => methods.length === 0 || methods.some((method) => sameTool(method, tool))));
    for (const method of methods.filter((method) => !offered.some((tool) => sameTool(method, tool)))) {
      warnings.push(`The plugin ${name} has no tool '${method}'. It has ${offered.join(', ')}.`);
    }
  }
  const declaresAny = [...plugins.keys()].some((key) => known.has(key));
  return { tools: declaresAny ? tools : READ_ONLY, warnings };
}

function parsePlugin(entry: PluginEntry): Plugin {
  if (typeof entry !== 'string') return { name: entry.name.trim(), methods: entry.methods ?? [] };
  const [name = '', ...methods] = entry.split(/[:,]/).map((part) => part.trim());
  return { name, methods: methods.filter(Boolean) };
}

function sameTool(one: string, other: string): boolean {
  return one.replaceAll('_', '').toLowerCase() === other.replaceAll('_', '').toLowerCase();
}
