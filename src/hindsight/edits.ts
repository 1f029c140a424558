import { randomUUID } from 'node:crypto';
import { MeshflowError } from '../common/errors.js';
import type { Caller } from '../mesh/caller.js';
import { editsFiles } from '../mesh/lay-edits.js';
import type { ViewEdit, Mesh } from '../mesh/mesh.js';
import type { MeshNode, Moment } from '../mesh/node.js';
import { cleanPath, samePath } from '../mesh/paths.js';
import { isOfType } from '../mesh/type-name.js';
import { changedFields, fieldsOf } from './fields.js';
import { formerPathsOf, type FormerPath } from './moves.js';
import { isRule } from './rules.js';
import type { Services } from './services.js';

/** The fields of a rule that say what to do. Any other may decide which runs meet the rule, or what they may see. */
const WORDING = /^(?:content|steps|instructions|name|description|schemas?|defaultValues)(?:\.|$)/;

export interface CheckedEdit extends ViewEdit {
  /** It changes nothing for a run that does not read the node. */
  actsWhenRead: boolean;
  /** It may change what a search of passages finds, also for a run that found nothing. */
  isSearchable?: boolean;
  /** Those of a record. A rule is where it is today. */
  formerPaths: FormerPath[];
}

/** Tries the edits on today's mesh, so that a broken one is refused at once, as a save would be. */
export async function checkEdits({ store }: Services, caller: Caller, given: ViewEdit[]): Promise<CheckedEdit[]> {
  const edits = given.map((edit) => ({ ...edit, path: cleanPath(edit.path) }));
  const view = { id: randomUUID(), asOf: store.now() };
  try {
    await store.openView(view, edits, caller);
    const checked: CheckedEdit[] = [];
    for (const edit of edits) {
      const whole = await store.as(caller, { view }).get(edit.path);
      if (!whole)
        throw new MeshflowError('not_found', `Not found: ${edit.path}. For a new node, give its nodeType and name.`);
      if (isOfType(whole, 'Mailbox')) {
        throw new MeshflowError(
          'invalid_input',
          `${edit.path} is a mailbox, which acts at intake and cannot be rehearsed. Leave it out.`,
        );
      }
      const today = await store.as(caller).get(edit.path);
      await requireFiles(store.as(caller), edit);
      checked.push({
        ...edit,
        actsWhenRead: today !== undefined && actsWhenRead(edit, today, whole),
        isSearchable: editsFiles(edit) || [today, whole].some((node) => node && isOfType(node, 'Markdown')),
        formerPaths: today && !isRule(whole) ? await formerPathsOf(store.as(caller), edit.path) : [],
      });
    }
    return checked;
  } finally {
    await store.dropView(view.id);
  }
}

/** Each at the path that its node had at the moment. */
export function editsAt(checked: CheckedEdit[], moment: Moment): ViewEdit[] {
  return checked.map(({ path, fields, files, removeFiles, formerPaths = [] }) => ({
    path: formerPaths.find(({ until }) => moment < until)?.path ?? path,
    fields,
    files,
    removeFiles,
  }));
}

/** A view passes over a file that is not there, as it must in the past. A misspelt name would rehearse nothing. */
async function requireFiles(today: Mesh, { path, removeFiles = [] }: ViewEdit): Promise<void> {
  const present = removeFiles.length > 0 ? await today.files(path) : [];
  const missing = removeFiles.find((name) => !present.some((file) => samePath(file.name, name)));
  if (missing === undefined) return;
  throw new MeshflowError('not_found', `${path} has no file ${missing} to remove. ${path}/content/ lists its files.`);
}

function actsWhenRead(edit: ViewEdit, today: MeshNode, edited: MeshNode): boolean {
  const changed = changedFields(fieldsOf(today), fieldsOf(edited));
  if (editsFiles(edit) && changed.length === 0) return true;
  return isRule(today) && !isOfType(today, 'Purpose') && changed.every((field) => WORDING.test(field));
}
