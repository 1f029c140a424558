// Which sentences a purpose should gain, so that the word matcher sorts known mail as people did.
import { filterAsync } from '../../../common/filter-async.js';
import type { SortingTask } from '../../reading.js';
import { matchRequests } from './index.js';

type Purposes = SortingTask['purposes'];

/** A mail whose purposes a person has confirmed or chosen. The same object is given again while the mail is known. */
export interface KnownMail extends Pick<SortingTask, 'post' | 'earlier'> {
  id: string;
  purposes: string[];
  /** Its words as they may stand in a rule. */
  sentences: string[];
}

export interface Lesson {
  /** To be added to the end of the purpose's `examples`, each with the id of its mail. */
  examples: { text: string; from: string }[];
  /** The ids of all the known mails that are then sorted otherwise, for better or worse. */
  affects: string[];
}

/** How many of the newest known mails a lesson is held against. */
export const KNOWN_MAILS = 500;

/** Undefined if no sentence would put a mail of the purpose right. `mails` are newest first. */
export async function lessonFor(purposes: Purposes, purpose: string, mails: KnownMail[]): Promise<Lesson | undefined> {
  const sorted = async (mail: KnownMail, by: Purposes): Promise<string> =>
    (await matchRequests({ ...mail, purposes: by })).map((request) => request.purpose).join();
  const own = mails.filter((mail) => mail.purposes.join() === purpose && mail.sentences.length > 0);
  const missed = await filterAsync(own, async (mail) => (await sorted(mail, purposes)) !== purpose);
  const examples = missed.map(({ id, sentences }) => ({ text: sentences.slice(0, 2).join(' '), from: id }));
  if (examples.length === 0) return undefined;
  const taught = purposes.map((one) =>
    one.id === purpose ? { ...one, examples: [...one.examples, ...examples.map(({ text }) => text)] } : one,
  );
  const changed = await filterAsync(
    mails,
    async (mail) => (await sorted(mail, purposes)) !== (await sorted(mail, taught)),
  );
  return { examples, affects: changed.map(({ id }) => id) };
}

export function tellingSentence(mail: KnownMail, _purposes: Purposes, _purpose: string): string | undefined {
  return mail.sentences[0];
}
