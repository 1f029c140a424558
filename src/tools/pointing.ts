// Which writes a run that has read mail may make unasked.
import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../common/json.js';
import { wordsOf } from '../common/words.js';
import { isWrittenByMail } from '../mesh/access/senders.js';
import type { Change } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { idOf, parentOf, pathKey } from '../mesh/paths.js';
import { typeNameOf } from '../mesh/type-name.js';

/** Where a user has pointed. Plain JSON, because a script's job takes it along. Paths and types are in lower case. */
export interface Pointing {
  /** Their instances are rules, rights or code, and never ordinary records. */
  builtInTypes: string[];
  /** The fields that say which sender may see a record, or where its mail goes. */
  addressFields: { type: string; fields: string[] }[];
  /** The team's own steps write, so any ordinary record will do. */
  isAnywhere?: boolean;
  /** These and their children may be changed. */
  paths: string[];
  nodes: string[];
  /** A record may be added to these, or of these. A word such as "order" is in too many questions to allow more. */
  folders: string[];
  types: string[];
  /** The user's words, as `phraseOf` gives them. */
  words: string;
}

export function phraseOf(text: string): string {
  return ` ${wordsOf(text).join(' ')} `;
}

/** As whole words, in the singular or the English plural. */
export function isNamedIn(words: string, name: string): boolean {
  const phrase = wordsOf(name).join(' ');
  const forms = [phrase, `${phrase}s`, `${phrase}es`, phrase.replace(/y$/, 'ies')];
  return phrase !== '' && forms.some((form) => words.includes(` ${form} `));
}

/** A folder such as `_Email` is the platform's, and a user who says "email" does not mean it. */
export function isFolderNamedIn(words: string, folder: string): boolean {
  return !idOf(folder).startsWith('_') && isNamedIn(words, idOf(folder));
}

export function goesAhead(pointing: Pointing, change: Change): boolean {
  const { before, after } = change;
  if (!after || !isOrdinary(pointing, after, before)) return false;
  const { isAnywhere, paths, nodes, folders, types, words } = pointing;
  if (isAnywhere) return true;
  if (before && changesAnAddress(pointing, before, after)) return false;
  const key = pathKey(after.path);
  if ([...paths, ...nodes].includes(key) || paths.includes(parentOf(key))) return true;
  // The id and the name of a new record are the model's choice, which could be any word of the user's.
  if (!before) return folders.includes(parentOf(key)) || types.includes(typeNameOf(after));
  return namesOf(before).some((name) => isNamedIn(words, name));
}

/** Some changes amount to a deletion, or give the record the readers of another. */
function isOrdinary({ builtInTypes }: Pointing, after: MeshNode, before?: MeshNode): boolean {
  if (builtInTypes.includes(typeNameOf(after))) return false;
  return (
    !before ||
    (typeNameOf(before) === typeNameOf(after) &&
      before.createdDate === after.createdDate &&
      before.mainNode === after.mainNode &&
      (before.state === 'Deleted') === (after.state === 'Deleted'))
  );
}

function changesAnAddress({ addressFields }: Pointing, before: MeshNode, after: MeshNode): boolean {
  const valueOf = ({ content }: MeshNode, field: string): unknown => (isObject(content) ? content[field] : undefined);
  const { fields = [] } = addressFields.find(({ type }) => type === typeNameOf(before)) ?? {};
  return fields.some((field) => !isDeepStrictEqual(valueOf(before, field), valueOf(after, field)));
}

/** A sender could call their record "this mail", so of theirs only a number counts. */
function namesOf(node: MeshNode): string[] {
  if (!isWrittenByMail(node)) return [node.id, node.name];
  return /\d/.test(node.id) ? [node.id] : [];
}
