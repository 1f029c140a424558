// The draft edits that `meshflow rehearse` is given, as a file or as a folder of rules.
import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { isRefusal, MeshflowError, messageOf } from '../common/errors.js';
import type { FileItem } from '../mesh/folder/index.js';
import type { FolderNode } from '../mesh/folder/node-file.js';
import type { MeshNode } from '../mesh/node.js';
import { joinPath, partitionOf, samePath } from '../mesh/paths.js';
import { isOfType, TYPES_HOME } from '../mesh/type-name.js';
import { isSameState } from '../hindsight/fields.js';
import { checkEditBytes } from '../hindsight/file-limit.js';
import type { RequestedEdit } from '../hindsight/reports.js';
import { isRule } from '../hindsight/rules.js';
import type { Client } from './client.js';
import { note } from './output.js';
import { remoteMesh } from './remote-mesh.js';

/** Hears of what may hide an edit from the rehearsal, and so must not pass a check. */
type Doubt = (message: string) => void;

const pathOf = (node: FolderNode): string => joinPath(node.namespace, node.id);

export async function readEdits(client: Client, source: string, doubt: Doubt): Promise<RequestedEdit[]> {
  if (!existsSync(source))
    throw new MeshflowError(
      'not_found',
      `${source} does not exist. \`meshflow export SPACE ${source} --rules\` writes a folder of rules.`,
    );
  return (await stat(source)).isDirectory() ? editsInFolder(client, source, doubt) : editsInFile(source);
}

async function editsInFile(file: string): Promise<RequestedEdit[]> {
  const text = await readFile(file).then((bytes) => new TextDecoder().decode(bytes));
  try {
    const given = JSON.parse(text) as RequestedEdit[] | { edits: RequestedEdit[] };
    return Array.isArray(given) ? given : [...given.edits];
  } catch (error) {
    throw new MeshflowError(
      'invalid_input',
      `${file} is not a JSON list of edits (${messageOf(error)}). For edited rule files, name their folder.`,
    );
  }
}

/** The rules and files of the folder that differ from the mesh. A record that differs has most likely moved on since its export. */
async function editsInFolder(client: Client, dir: string, doubt: Doubt): Promise<RequestedEdit[]> {
  const { readFolder } = await import('../mesh/folder/index.js');
  const rules: FolderNode[] = [];
  const files: FileItem[] = [];
  const spaces: string[] = [];
  const sourceOfType = new Map<string, string>();
  for await (const item of readFolder(dir)) {
    if (item.kind === 'skipped') doubt(`Skipped ${item.source}: ${item.reason}`);
    if (item.kind === 'file') files.push(item);
    if (item.kind !== 'node') continue;
    const { nodeType = 'Markdown' } = item.node;
    if (isOfType({ nodeType }, 'Space')) spaces.push(pathOf(item.node));
    if (isRule({ nodeType })) {
      // What was salvaged of a file must not pass for its rehearsal, unless the mesh holds just that.
      const stored = item.damaged === undefined ? undefined : await client.node(item.damaged);
      const isStored = stored && isSameState(stored, { ...item.node, path: stored.path } as MeshNode);
      const isUnread = item.damaged !== undefined && !isStored;
      for (const warning of item.warnings) (isUnread ? doubt : note)(`${item.source}: ${warning}`);
      rules.push(item.node);
    } else sourceOfType.set(nodeType, item.source);
  }
  if (rules.length + files.length === 0)
    doubt(`${dir} holds no rules. \`meshflow export SPACE ${dir} --rules\` writes them.`);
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

  const edits: RequestedEdit[] = [];
  for (const rule of rules) {
    const path = pathOf(rule);
    const stored = await client.node(path);
    if (!stored || !isSameState(stored, { ...rule, path } as MeshNode)) edits.push({ path, fields: { ...rule } });
  }
  await addChangedFiles(client, edits, files, doubt);
  return edits;
}

/** An import removes no file, so neither does this. */
async function addChangedFiles(client: Client, edits: RequestedEdit[], files: FileItem[], doubt: Doubt): Promise<void> {
  const { fileToStore } = await import('../mesh/folder/index.js');
  const mesh = remoteMesh(client);
  let bytes = 0;
  for (const item of files) {
    const skip = (reason: string): void => doubt(`Skipped ${item.path}/content/${item.name}: ${reason}`);
    const file = await fileToStore(mesh, item).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      skip(error.message);
    });
    if (!file) continue;
    let edit = edits.find(({ path }) => samePath(path, item.path));
    if (!edit && !(await client.node(item.path))) {
      skip('its node is neither in the mesh nor a rule. Import the node first.');
      continue;
    }
    bytes += file.data.length;
    checkEditBytes(bytes);
    if (!edit) edits.push((edit = { path: item.path }));
    (edit.files ??= []).push({
      name: file.name,
      mediaType: file.mediaType,
      base64Content: file.data.toString('base64'),
    });
  }
}

async function isInUse(client: Client, partition: string): Promise<boolean> {
  return (await client.list('/api/search', { q: `path:"${partition}" scope:subtree` }, 1)).items.length > 0;
}
