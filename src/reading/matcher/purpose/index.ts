import { wordsOf } from '../../../common/words.js';
import type { Request, SortingTask } from '../../reading.js';
import { anyWord, flatten, MONTHS, WEEKDAYS } from '../text/language.js';
import { lettersOf, withoutCourtesies, type Letter } from '../text/letters.js';
import { advertises, doubtsOn } from './doubts.js';
import { featuresOf, type Features } from './features.js';
import { judgeFor, type Judge, type Verdict } from './judge.js';
import { otherRequests, partsOf, type Part } from './parts.js';

const SUBJECT_WEIGHT = 1.2;
const CONFIDENT = 0.6;
const CERTAIN = 0.8;
const MAX_NOTE_WORDS = 30;
const WITHDRAWAL = anyWord(`
  never ?mind|forget (?:about )?it|no longer (?:need|want|required|necessary)\\w*|(?:disregard|ignore) my (?:request|order)
  hat sich erledigt|nicht mehr (?:notig|benotigt)|laissez tomber|plus besoin|ya no (?:hace falta|lo necesit\\w+|es necesario)`);

type Choice = Omit<Request, 'words'>;

/** A mail's last letter, with all that can be worked out before the purposes are known. */
export interface Prepared extends Pick<SortingTask, 'earlier'> {
  letter: Letter;
  before: Letter[];
  features: Features;
  parts: Part[];
}

export async function matchRequests({ purposes, bulk, ...mail }: SortingTask): Promise<Request[]> {
  const prepared = prepare(mail);
  if (!prepared || purposes.length === 0) return [{ words: [], reason: 'There is no purpose to choose from.' }];
  const judge = await judgeFor(purposes);
  const verdict = judgeLetter(judge, prepared);
  const requests = requestsOf(prepared, judge, purposes, verdict);
  const [first, ...others] = requests;
  const purpose = purposes.find(({ id }) => id === first?.purpose);
  if (!first || !purpose) return requests;

  const continues = purpose.id === mail.earlier?.purpose && !mail.earlier.wroteRecords;
  const probability = verdict.kind === 'purpose' && !continues ? verdict.probability : undefined;
  if (bulk && advertises(prepared.letter) && (probability ?? 1) < CONFIDENT)
    return [{ words: [], reason: 'It advertises, and is only a little like the examples of any purpose.' }];
  const doubts = doubtsOn({ letter: prepared.letter, purpose, probability, others, bulk }, judge);
  return doubts.length > 0 ? [{ ...first, doubts }, ...others] : requests;
}

export function prepare({ post, earlier }: Omit<SortingTask, 'purposes'>): Prepared | undefined {
  const before = lettersOf(post.thread, post.documents);
  const letter = before.pop();
  return letter && { letter, before, earlier, features: featuresOfLetter(letter), parts: partsOf(letter) };
}

export function requestsOf(
  mail: Prepared,
  judge: Judge,
  purposes: SortingTask['purposes'],
  verdict: Verdict = judgeLetter(judge, mail),
): Request[] {
  const choice = choose(verdict, mail, purposes);
  return [{ ...choice, words: [] }, ...(choice.purpose ? otherRequests(judge, mail.parts, choice.purpose) : [])];
}

function choose(verdict: Verdict, { letter, before, earlier }: Prepared, purposes: SortingTask['purposes']): Choice {
  const purpose = purposes.find(({ id }) => id === earlier?.purpose)?.id;
  if (purpose === undefined) return choiceOf(verdict);

  if (WITHDRAWAL.test(flatten(letter.own))) return { reason: 'It may take back what its thread asked for.' };
  if (earlier?.wroteRecords) {
    const repeatsWork = verdict.kind === 'purpose' && verdict.id === purpose && verdict.probability < CERTAIN;
    return repeatsWork ? { reason: 'It follows up on work that is done, and is not clearly new.' } : choiceOf(verdict);
  }
  const changesSubject = bringsNewValues(letter, before)
    ? verdict.kind === 'purpose' && verdict.probability >= CERTAIN
    : verdict.kind !== 'unsure' && verdict.probability >= CONFIDENT;
  return changesSubject ? choiceOf(verdict) : { purpose, reason: 'It continues the earlier message of its thread.' };
}

/** The sender's own words decide, but a short note such as "please record this" cannot overrule what it forwards. */
function judgeLetter(judge: Judge, { letter, features }: Prepared): Verdict {
  const verdict = judge(features);
  const files = verdict.kind === 'unsure' ? letter.documents : [];
  const forwards = [...letter.enclosed.filter(({ isForward }) => isForward), ...files];
  const forwarded = forwards.map(({ text }) => withoutCourtesies(text)).join('\n');
  if (!forwarded) return verdict;
  const isCertain = verdict.kind !== 'unsure' && verdict.probability >= CERTAIN;
  const note = withoutCourtesies(letter.own);
  const isNote = wordsOf(note).length <= MAX_NOTE_WORDS && !featuresOf(note).has('mood:recounting');
  if (isCertain && (!isNote || verdict.kind === 'everyday')) return verdict;
  const together = judge(featuresOf(forwarded, 1, new Map(features)));
  if (!isNote || together.kind !== 'purpose') return together;
  const alone = judge(featuresOf(forwarded, 1, featuresOfLetter({ ...letter, own: '' })));
  const isOverruled = isCertain && note.includes('?') && verdict.kind === 'purpose' && verdict.id !== together.id;
  return alone.kind === 'purpose' && alone.id === together.id && !isOverruled ? together : { kind: 'unsure' };
}

function featuresOfLetter({ subject, own, attachmentNames }: Letter): Features {
  const features = featuresOf(subject, SUBJECT_WEIGHT);
  featuresOf(attachmentNames.join(' ').replace(/[\d_-]+/g, ' '), 1, features);
  return featuresOf(withoutCourtesies(own), 1, features);
}

/** An answer to a question of ours mostly holds a number or a day that the thread lacked. */
function bringsNewValues(letter: Letter, earlier: Letter[]): boolean {
  const known = new Set(earlier.flatMap(({ subject, own }) => wordsOf(`${subject} ${own}`)));
  return wordsOf(letter.own).some(
    (word) => !known.has(word) && (/\d/.test(word) || MONTHS.has(word) || WEEKDAYS.has(word)),
  );
}

function choiceOf(verdict: Verdict): Choice {
  if (verdict.kind === 'purpose')
    return { purpose: verdict.id, reason: `It is most like the examples of ${verdict.id}.` };
  if (verdict.kind === 'everyday') return { reason: 'It asks for none of the work of this mailbox.' };
  return { reason: 'It is not clearly like the examples of any one purpose.' };
}
