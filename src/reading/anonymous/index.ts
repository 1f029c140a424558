// Keeps a customer's name, address and numbers out of the rules, which every sender's run can read.
import type { ThreadMail } from '../../providers/model.js';
import { lettersOf, withoutCourtesies } from '../matcher/text/letters.js';

/**
 * What the last mail of the thread says, as sentences that may stand in a rule, in the mail's order. `values` are those
 * that a run read from the mail or found for its sender.
 */
export function anonymousSentences(thread: ThreadMail[], values: string[] = []): string[] {
  const own = withoutCourtesies(lettersOf(thread).at(-1)?.own ?? '');
  return own.split(/(?<=[.!?])\s+/).filter((sentence) => personalIn(sentence, { mails: thread, values }).length === 0);
}

export interface Known {
  /** The mail that whoever worded the text has seen. */
  mails: ThreadMail[];
  values?: string[];
  /** The rules as they stand. What they say already is the team's own. */
  rules?: string;
}

/** The words of a text for a rule, as a model or an agent has worded it, that point to a customer. */
export function personalIn(text: string, { mails }: Known): string[] {
  return mails.flatMap(({ from }) => (from && text.includes(from) ? [from] : []));
}
