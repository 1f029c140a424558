import { hasCode } from '../../common/errors.js';
import { barredIn, finderIn } from '../quoting.js';
import type { Reading, ReadingTask } from '../reading.js';
import { extract } from './extract/index.js';
import { judgementOf } from './purpose/parts.js';
import { lettersOf, type Letter } from './text/letters.js';

export { matchRequests } from './purpose/index.js';

export function matchReading({ post, among, extracts, judges }: ReadingTask): Promise<Reading> {
  const letters = lettersOf(post.thread, post.documents).map((letter) => (among ? ownPart(letter, among) : letter));
  const reading: Reading = { extractions: {}, judgements: {}, filesRead: [] };
  for (const [name, type] of Object.entries(extracts)) {
    try {
      const { filesRead, ...extraction } = extract(type, letters);
      reading.extractions[name] = extraction;
      reading.filesRead = [...new Set([...reading.filesRead, ...filesRead])];
    } catch (error) {
      if (!hasCode(error, 'too_large')) throw error;
      reading.extractions[name] = { fault: error.message };
    }
  }
  for (const [name, judge] of Object.entries(judges)) reading.judgements[name] = judgementOf(judge, letters);
  return Promise.resolve(reading);
}

function ownPart(letter: Letter, { own, others }: NonNullable<ReadingTask['among']>): Letter {
  const foreign = others.flatMap(({ words }) => words);
  function without(text: string): string {
    const characters = text.split('');
    for (const { start, end } of barredIn(finderIn(text), own.words, foreign))
      characters.fill('', start, end)[start] = '\n';
    return characters.join('').replace(/\s*\n\s*\n/g, '\n\n');
  }
  const enclosed = letter.enclosed.map((one) => ({ ...one, text: without(one.text) }));
  const documents = letter.documents.map((one) => ({ ...one, text: without(one.text) }));
  return { ...letter, subject: without(letter.subject).trim(), own: without(letter.own).trim(), enclosed, documents };
}
