// The mail with no purpose, by likeness, and the purpose that each group would become.
import { wordsOf } from '../../common/words.js';
import { cut } from '../../mail/parsing/message.js';
import type { ThreadMail } from '../../providers/model.js';
import { anonymousSentences, gistOf, groupsOf, personalIn } from '../../reading/index.js';
import { isDated, type HeldMail, type TrialParts } from './records.js';
import type { NewPurpose, TrialGroup, TriedMail } from './reports.js';

/** The most typical mails of a group give its name, its examples and its samples. */
const TYPICAL = 25;
const EXAMPLES = 5;
const EXAMPLE = { sentences: 2, characters: 300, minWords: 3 };
const NAME_WORDS = 3;
const SAMPLES = { count: 3, characters: 240 };
const WRITE_BATCH = 200;

/** Each mail keeps its own share of its group's words, so that erasing it leaves none of them behind. */
export async function groupMail({ mails }: TrialParts, trial: string, pace: () => Promise<void>): Promise<void> {
  const options = { sort: { date: 1, _id: 1 }, projection: { result: 0 } } as const;
  const all = await mails.find({ trial, 'result.outcome': 'noPurpose' }, options).toArray();
  const texts: string[] = [];
  for (const mail of all) {
    texts.push(gistOf(threadMailOf(mail)));
    await pace();
  }
  const writes = [];
  const groups = (await groupsOf(texts, pace)).filter(({ members }) => members.length > 1);
  for (const [index, { members, words }] of groups.entries()) {
    for (const [rank, mail] of members.flatMap((member) => all[member] ?? []).entries()) {
      const group = { number: index + 1, rank, ...(rank < TYPICAL ? shareOf(mail, words) : { words: [] }) };
      writes.push({ updateOne: { filter: { _id: mail._id }, update: { $set: { group } } } });
      await pace();
    }
  }
  while (writes.length > 0) await mails.bulkWrite(writes.splice(0, WRITE_BATCH)).then(pace);
}

function threadMailOf({ sender, fromName, subject, text }: HeldMail): ThreadMail {
  return { path: '', direction: 'Inbound', from: sender, fromName, subject, body: text };
}

function shareOf(mail: HeldMail, telling: string[]): { words: string[]; example?: string } {
  const mails = [threadMailOf(mail)];
  const sentences = anonymousSentences(mails).map((sentence) => sentence.replace(/\s+/g, ' ').trim());
  const has = (text: string, word: string): boolean => wordsOf(text).includes(wordsOf(word)[0] ?? '');
  const ofWriter = `${mail.fromName ?? ''} ${mail.sender ?? ''}`;
  const isFit = (word: string): boolean =>
    has(sentences.join(' '), word) && !has(ofWriter, word) && personalIn(word, { mails }).length === 0;
  const usable = sentences.filter((one) => one.length <= EXAMPLE.characters && wordsOf(one).length >= EXAMPLE.minWords);
  const toThePoint = usable.filter((sentence) => telling.some((word) => has(sentence, word)));
  return {
    // An empty place keeps the others' order of merit.
    words: telling.map((word) => (isFit(word) ? word : '')),
    example: (toThePoint.length > 0 ? toThePoint : usable).slice(0, EXAMPLE.sentences).join(' ') || undefined,
  };
}

export const TYPICAL_MAIL = { 'group.rank': { $lt: TYPICAL } };

/** `typical` are the group's, the most typical first. */
export function describeGroup(number: number, count: number, typical: HeldMail[]): TrialGroup {
  const samples = typical.slice(0, SAMPLES.count).map((mail) => ({
    ...headingOf(mail),
    text: cut(mail.text.replace(/\s+/g, ' '), SAMPLES.characters),
  }));
  return { number, count, draft: draftOf(number, typical), samples };
}

export function headingOf(mail: HeldMail): Pick<TriedMail, 'id' | 'from' | 'subject' | 'date'> {
  const { _id, sender, subject, date } = mail;
  return { id: _id, from: sender, subject, date: isDated(mail) ? date.toISOString() : undefined };
}

function draftOf(number: number, typical: HeldMail[]): NewPurpose {
  // What only one sender writes may be their own: a name, a street, a firm.
  const words = (typical[0]?.group?.words ?? []).flatMap((_, place) => {
    const holders = typical.filter(({ group }) => group?.words[place]);
    return new Set(holders.map(({ sender }) => sender)).size > 1 ? (holders[0]?.group?.words[place] ?? []) : [];
  });
  const name = words.slice(0, NAME_WORDS).join(' ') || `group ${number}`;
  const examples = new Map(
    typical.flatMap(({ group }) => (group?.example ? [[wordsOf(group.example).join(), group.example]] : [])),
  );
  // Every other one, since the most typical are nearly the same.
  const all = [...examples.values()];
  const step = all.length >= 2 * EXAMPLES ? 2 : 1;
  return {
    name: name.charAt(0).toUpperCase() + name.slice(1),
    description: words.length > 0 ? `A message about: ${words.join(', ')}.` : 'A message like the examples.',
    examples: all.filter((_, index) => index % step === 0).slice(0, EXAMPLES),
  };
}
