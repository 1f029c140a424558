import type { Attachment, Message } from '../model.js';
import { filesOf, nativeOf } from './conversation.js';
import { allowancesFor, fileBlock } from './files.js';

/** The files of the opening message that its first answer was given with. */
export async function filesSeen([opening, answer]: Message[]): Promise<Attachment[]> {
  if (!opening || nativeOf(answer)?.withoutFiles) return [];
  const seen: Attachment[] = [];
  for (const [file, allowance] of allowancesFor(filesOf([opening])))
    if (await fileBlock(file, allowance)) seen.push(file);
  return seen;
}
