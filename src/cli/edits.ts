// The draft edits that `meshflow rehearse` is given, as a file or as a folder of rules.
import { readFile, stat } from 'node:fs/promises';
import { MeshflowError, messageOf } from '../common/errors.js';
import type { FolderNode } from '../mesh/folder/node-file.js';
import type { DraftEdit } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { joinPath, partitionOf, samePath } from '../mesh/paths.js';
import { isOfType, TYPES_HOME } from '../mesh/types/type-name.js';
import { isSameState } from '../hindsight/fields.js';
import { isRule } from '../hindsight/rules.js';
import type { Client } from './client.js';
import { note } from './output.js';

/** Hears of what may hide an edit from the rehearsal, and so must not pass a check. */
type Doubt = (message: string) => void;

const pathOf = (node: FolderNode): string => joinPath(node.namespace, node.id);

export async function readEdits(client: Client, source: string, doubt: Doubt): Promise<DraftEdit[]> {
  return (await stat(source)).isDirectory() ? editsInFolder(client, source, doubt) : editsInFile(source);
}

async function editsInFile(file: string): Promise<DraftEdit[]> {
  const text = await readFile(file).then((bytes) => new TextDecoder().decode(bytes));
  try {
    const given = JSON.parse(text) as DraftEdit[] | { edits: DraftEdit[] };
    return Array.isArray(given) ? given : [...given.edits];
  } catch (error) {
    throw new MeshflowError(
      'invalid_input',
      `${file} is not a JSON list of edits (${messageOf(error)}). For edited rule files, name their folder.`,
    );
  }
}

/** The rules of the folder that differ from the mesh. A record that differs has most likely moved on since its export. */
async function editsInFolder(client: Client, dir: string, doubt: Doubt): Promise<DraftEdit[]> {
  const { isPage, readFolder } = await import('../mesh/folder/index.js');
  const rules: FolderNode[] = [];
  const spaces: string[] = [];
  const sourceOfType = new Map<string, string>();
  for await (const item of readFolder(dir)) {
    if (item.kind === 'skipped') doubt(`Skipped ${item.source}: ${item.reason}`);
    if (item.kind !== 'node') continue;
    const { nodeType = 'Markdown' } = item.node;
    if (isOfType({ nodeType }, 'Space')) spaces.push(pathOf(item.node));
    if (isRule({ nodeType })) {
      // An import would keep the stored page, so what was salvaged of the file must not pass for its rehearsal.
      const stored = item.damaged === undefined ? undefined : await client.node(item.damaged);
      const isKept = stored && isPage(stored) && !isSameState(stored, { ...item.node, path: stored.path } as MeshNode);
      for (const warning of item.warnings) (isKept ? doubt : note)(`${item.source}: ${warning}`);
      rules.push(item.node);
    } else sourceOfType.set(nodeType, item.source);
  }
  if (rules.length === 0) doubt(`${dir} holds no rules. \`meshflow export SPACE ${dir} --rules\` writes them.`);
  for (const [nodeType, source] of sourceOfType) {
    const path = nodeType.includes('/') ? nodeType : joinPath(TYPES_HOME, nodeType);
    if (rules.some((rule) => samePath(pathOf(rule), path)) || (await client.node(path))) continue;
    doubt(`Skipped ${source}: its nodeType '${nodeType}' is unknown. If it is a rule, correct that.`);
  }
  for (const partition of new Set(rules.map((rule) => partitionOf(pathOf(rule))))) {
    if (spaces.some((space) => samePath(space, partition)) || (await isInUse(client, partition))) continue;
    doubt(`The mesh has no space '${partition}'. If ${dir} is the folder of one space, name the folder above it.`);
    break;
  }

  const edits: DraftEdit[] = [];
  for (const rule of rules) {
    const path = pathOf(rule);
    const stored = await client.node(path);
    if (!stored || !isSameState(stored, { ...rule, path } as MeshNode)) edits.push({ path, fields: { ...rule } });
  }
  return edits;
}

async function isInUse(client: Client, partition: string): Promise<boolean> {
  return (await client.list('/api/search', { q: `path:"${partition}" scope:subtree` }, 1)).items.length > 0;
}
