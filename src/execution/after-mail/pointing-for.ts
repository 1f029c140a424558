import { filterAsync } from '../../common/filter-async.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { Mesh } from '../../mesh/mesh.js';
import type { TypeNode } from '../../mesh/node-type.js';
import { idOf, pathKey } from '../../mesh/paths.js';
import { addressFieldsOf } from '../../mesh/types/parties.js';
import { typeNameOf } from '../../mesh/type-name.js';
import { searchAll } from '../../mesh/search-all.js';
import type { RunRecord } from '../../runs/run-record.js';
import { mailReadIn } from '../../runs/entry-log.js';
import { isFolderNamedIn, isNamedIn, type Pointing } from '../../tools/pointing.js';
import type { CallAtHand } from '../calls/make-call.js';
import type { Course } from '../course.js';
import { chatOf, madeIn, saidIn, type Said } from './users-words.js';

/** `first` is the run that the user started, and `folders` are those that the call would write in. */
export async function pointingFor(
  course: Course,
  at: CallAtHand,
  first: RunRecord,
  folders: string[],
): Promise<Pointing> {
  const { services, run, world } = course;
  const mesh = services.store.as(SYSTEM, { view: world.view, rulesAsOf: run.rulesAsOf });
  const chat = await chatOf(course, first);
  const said = await saidIn(course, chat, at.terms.powers.scope);
  const { paths, words } = said;
  const types = (await searchAll(mesh, 'nodeType:NodeType', { max: Infinity })).nodes as TypeNode[];
  const nameOf = ({ path }: TypeNode): string => typeNameOf({ nodeType: path });
  // A delegate's context is a model's choice. That of an import's check is the record which the import has made.
  const isCheck = run.kind === 'afterImport';
  const contexts = [first.contextPath, isCheck ? run.contextPath : undefined].flatMap((path) => path ?? []);
  const named = folders.filter((folder) => isFolderNamedIn(words, folder));
  return {
    builtInTypes: services.store.builtInTypes.map(pathKey),
    addressFields: types.map((type) => ({ type: nameOf(type), fields: addressFieldsOf(type.content) })),
    isAnywhere: isTeamsOwnStep(course, at, said),
    paths,
    nodes: [...contexts.map(pathKey), ...(await madeIn(course, isCheck ? [] : chat))],
    folders: (await filterAsync(named, (folder) => exists(mesh, folder))).map(pathKey),
    types: types.filter((type) => isNamed(said, type.path) || isNamedIn(words, type.name)).map(nameOf),
    words,
  };
}

function isNamed({ paths, words }: Said, path: string): boolean {
  return paths.includes(pathKey(path)) || isNamedIn(words, idOf(path));
}

/** A model could make up a folder from any word of the user's. */
async function exists(mesh: Mesh, folder: string): Promise<boolean> {
  return (await mesh.get(folder)) !== undefined || (await mesh.branches(folder, { limit: 1 })).length > 0;
}

/** A page that a model picked after it had read mail does the mail's bidding, unless the user has named it. */
function isTeamsOwnStep({ run, journal, pagesRun }: Course, { key, terms }: CallAtHand, said: Said): boolean {
  if (!terms.isStep || (run.inheritedMail && run.kind === 'task')) return false;
  const entries = journal.all();
  return [...pagesRun].every(([callKey, path]) => {
    if (!key.startsWith(`${callKey}/`)) return true;
    const turn = entries.findLast((entry) => callKey.startsWith(`${entry.key}/call-`));
    const before = entries.filter(({ seq }) => seq <= (turn?.seq ?? Infinity));
    return (!run.inheritedMail && !mailReadIn(before)) || isNamed(said, path);
  });
}
