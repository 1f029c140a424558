import { isRefusal, MeshflowError } from '../common/errors.js';
import { SYSTEM } from './caller.js';
import { checkFileName } from './files.js';
import type { ViewEdit, Mesh, NewFile } from './mesh.js';
import type { MeshNode } from './node.js';
import { pathKey } from './paths.js';
import { notFound } from './reading.js';
import type { Session } from './session.js';
import { measure, type Blobs } from './storage/blobs.js';
import type { FileRef } from './storage/storage.js';
import { Surroundings } from './surroundings.js';
import { isOfType } from './type-name.js';
import { Type, type BuiltIns } from './types/type-set.js';
import { checkPage } from './writes/checks.js';
import { placeNode } from './storage/planned-change.js';
import { applyPatch } from './writes/merge-patch.js';
import { parseNode } from './types/parse-node.js';

export interface EditSessions {
  /** The view, in a session that is repeatable under this key. */
  inView: (operationKey: string) => Session;
  today: Mesh;
  builtIns: BuiltIns;
}

/** Types go first, because the other edits may be their instances. */
export async function layEdits(edits: ViewEdit[], { inView, today, builtIns }: EditSessions): Promise<void> {
  // The platform lays only what has been checked or stored, and on a past mesh that may lack what a page names.
  if (today.caller.userId !== SYSTEM.userId) await checkPages(edits, today, builtIns);
  const definesType = ({ fields: { nodeType } }: ViewEdit): boolean =>
    typeof nodeType === 'string' && isOfType({ nodeType }, 'NodeType');
  const ordered = [...edits.filter(definesType), ...edits.filter((edit) => !definesType(edit))];
  for (const [index, edit] of ordered.entries()) {
    await layEdit(inView(`edit-${index}`), today, edit);
    const { path, files = [], removeFiles = [] } = edit;
    if (editsFiles(edit)) await inView(`files-${index}`).layFiles(path, files, removeFiles);
  }
}

export function editsFiles({ files, removeFiles }: ViewEdit): boolean {
  return Boolean(files?.length || removeFiles?.length);
}

/** The blob stays loose, since no live node ever gets it. */
export async function holdFile(blobs: Blobs, { name, mediaType, data }: NewFile, until?: Date): Promise<FileRef> {
  const file = { name: checkFileName(name), mediaType, ...(await (until ? blobs.upload(data, 0) : measure(data))) };
  if (until) await blobs.loosen([file.blobId], until);
  return file;
}

async function layEdit(view: Session, today: Mesh, edit: ViewEdit): Promise<void> {
  const { path, fields } = edit;
  if ('nodeType' in fields) return void (await view.put(path, fields));
  const stood: MeshNode | undefined = await view.get(path);
  // An upload does not hold the node to its schema either.
  if (stood && editsFiles(edit) && Object.keys(fields).length === 0) return;
  // If the node is younger than the view, the edit is of today's state.
  const node: MeshNode | undefined = stood ?? (await today.get(path));
  if (!node) throw notFound(path);
  await view.put(node.path, applyPatch(node, fields));
}

/** Checks the edited pages as if all edits were saved together today. */
async function checkPages(edits: ViewEdit[], today: Mesh, builtIns: BuiltIns): Promise<void> {
  const edited = new Map<string, MeshNode>();
  for (const { path, fields } of edits) {
    const node = edited.get(pathKey(path)) ?? (await today.get(path));
    const whole = 'nodeType' in fields ? fields : node && applyPatch(node, fields);
    if (whole) edited.set(pathKey(path), placeNode(parseNode(whole), node?.path ?? path));
  }
  const around = new Surroundings(today, [...edited.values()]);
  const refusals: MeshflowError[] = [];
  for (const page of edited.values()) {
    const builtIn = builtIns.find(page.nodeType);
    const type = builtIn?.checkPage && (await around.type(builtIn.id));
    try {
      if (type) await checkPage(new Type(type, builtIn), page, around, await today.get(page.path));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      refusals.push(error);
    }
  }
  const [first] = refusals;
  const message = refusals.map((refusal) => refusal.message).join('\n');
  if (first) throw new MeshflowError(first.code, message, { details: first.details });
}
