import { hasCode } from '../../common/errors.js';
import { filesReadOf } from '../form.js';
import { withoutOthers } from '../quoting.js';
import type { Reading, ReadingTask } from '../reading.js';
import { extract } from './extract/index.js';
import { judgementOf } from './purpose/parts.js';
import { lettersOf, type Letter } from './text/letters.js';

export { matchRequests } from './purpose/index.js';

export function matchReading({ post, among, onlyNews, extracts, judges }: ReadingTask): Promise<Reading> {
  const letters = lettersOf(post.thread, post.documents).map((letter) => ownPart(letter, among));
  const reading: Reading = { extractions: {}, judgements: {}, filesRead: [] };
  for (const [name, type] of Object.entries(extracts)) {
    try {
      const { filesRead, ...extraction } = extract(type, onlyNews ? letters.slice(-1) : letters);
      reading.extractions[name] = extraction;
      reading.filesRead = [...new Set([...reading.filesRead, ...filesRead])];
    } catch (error) {
      if (!hasCode(error, 'too_large')) throw error;
      reading.extractions[name] = { fault: error.message };
    }
  }
  reading.filesRead = filesReadOf(post.documents, reading.extractions).filter((path) =>
    reading.filesRead.includes(path),
  );
  for (const [name, judge] of Object.entries(judges)) reading.judgements[name] = judgementOf(judge, letters);
  return Promise.resolve(reading);
}

function ownPart(letter: Letter, among: ReadingTask['among']): Letter {
  const own = <Part extends { text: string }>(part: Part): Part => ({ ...part, text: withoutOthers(part.text, among) });
  const [subject, text] = [withoutOthers(letter.subject, among), withoutOthers(letter.own, among)];
  return { ...letter, subject, own: text, enclosed: letter.enclosed.map(own), documents: letter.documents.map(own) };
}
