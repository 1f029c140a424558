import type { Filter } from 'mongodb';
import { MeshflowError } from '../common/errors.js';
import { escapeRegex } from '../common/escape-regex.js';
import type { Mesh } from '../mesh/mesh.js';
import { literal, matchesNode } from '../mesh/query/index.js';
import { searchAll } from '../mesh/search-all.js';
import type { RunRecord } from './run-record.js';

const MAX_WORDS = 10;
/** Words that more mail has are met soon enough by going through the runs. */
const FEW_MAILS = 400;

/** Finds the runs that have all the words in their sender, subject and notes, or else in their mail. */
export interface WordSearch {
  filter: Filter<RunRecord>;
  /** Asked of each run that passes the filter. */
  holdsFor(run: RunRecord): Promise<boolean>;
}

export async function wordSearch(mesh: Mesh, text: string): Promise<WordSearch> {
  const words = text.match(/[^\s"“”„*]+/g) ?? [];
  if (words.length > MAX_WORDS) throw new MeshflowError('too_large', `Search for ${MAX_WORDS} words at most.`);
  if (words.length === 0) return { filter: {}, holdsFor: () => Promise.resolve(true) };
  const patterns = words.map((word) => new RegExp(escapeRegex(word.replaceAll('\0', '')), 'i'));
  const query = words.map(literal).join(' ');
  const { nodes, truncated } = await searchAll(mesh, `nodeType:Email direction:Inbound ${query}`, { max: FEW_MAILS });
  if (!truncated) {
    const $and = patterns.map((word) => ({ $or: [{ title: word }, { sender: word }, { 'notes.text': word }] }));
    // A mail and its run have one id.
    return {
      filter: { $or: [{ $and }, { _id: { $in: nodes.map(({ id }) => id) } }] },
      holdsFor: () => Promise.resolve(true),
    };
  }
  return {
    filter: {},
    async holdsFor({ title, sender = '', notes = [], email }) {
      const own = [title, sender, ...notes.map((note) => note.text)].join('\n');
      if (patterns.every((word) => word.test(own))) return true;
      const mail = email && (await mesh.get(email));
      return mail ? matchesNode(mail, query) : false;
    },
  };
}
