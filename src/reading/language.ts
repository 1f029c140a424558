import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { eld } from 'eld/extrasmall';
import { hasForwardPrefix } from '../common/subject.js';
import { withoutBoilerplate } from './matcher/text/boilerplate.js';
import { withoutCourtesies } from './matcher/text/letters.js';
import type { Post } from './reading.js';
import { writingsOf } from './writings.js';

const MAX_CHARACTERS = 2000;
const MIN_LETTERS = 10;
/** By how much the best language's score must beat the next. Names and codes score alike in several. */
const MIN_LEAD = 0.04;
/** Codes, figures, addresses and links are in no language. */
const NO_WORD = /[\d@]|:\/\//;

let detector: typeof eld | undefined;

/** Its tables take 30 MB, so only a process that asks loads them. The package names its entry for `import` alone. */
function loadDetector(): typeof eld {
  const entry = fileURLToPath(import.meta.resolve('eld/extrasmall'));
  return (createRequire(import.meta.url)(entry) as { eld: typeof eld }).eld;
}

/** The ISO 639-1 code, if the text leaves no doubt. */
export function languageOfText(text: string): string | undefined {
  const words = text.slice(0, MAX_CHARACTERS).split(/\s+/);
  const prose = words.filter((word) => !NO_WORD.test(word)).join(' ');
  if ((prose.match(/\p{L}/gu)?.length ?? 0) < MIN_LETTERS) return undefined;
  const result = (detector ??= loadDetector()).detect(prose);
  const [best = 0, second = 0] = Object.values(result.getScores()).sort((one, other) => other - one);
  return result.isReliable() && best - second >= MIN_LEAD ? result.language : undefined;
}

/** That of the sender's latest mail whose own words show one. */
export function senderLanguage({ thread }: Post): string | undefined {
  const { all } = writingsOf({ thread, documents: [], pictures: [] });
  const bodies = all.filter(({ kind }) => kind === 'own');
  const subjects = all.filter(({ kind, mail }) => kind === 'subject' && !hasForwardPrefix(thread[mail]?.subject));
  for (const { text } of [...bodies, ...subjects]) {
    const language = languageOfText(withoutCourtesies(withoutBoilerplate(text.slice(0, MAX_CHARACTERS))));
    if (language) return language;
  }
  return undefined;
}
