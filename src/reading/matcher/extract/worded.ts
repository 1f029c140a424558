import { isObject, type JsonObject } from '../../../common/json.js';
import { wordsOf } from '../../../common/words.js';
import { anyWord, flatten, isCommonWord } from '../text/language.js';
import { phrasePattern, stringsOf, type Field } from './fields.js';
import { matchesIn, overlap, textBefore, wordsIn, type Mention, type Passage } from './mention.js';
import { Tie, tieOf, type Candidate } from './ties.js';

const YES = anyWord('yes|true|ja|oui|si');
const NO = anyWord('no|none|false|nein|keine?|non');
const AFTER_LABEL = /^[ .]*[:=]\s*([^\n]+)/;
/** As in "Tel. 0171 2345678". */
const BARE_DIGITS = /^\.? +(\+?\d[\d ()/-]{5,})(?:\n|$)/;
const AFTER_VERB = /^ (?:is|ist|lautet|est|es) ([\p{Lu}\d][^\n,;]*?)(?:[.!](?:\s|$)|[\n,;]| (?:and|und|et|y) |$)/u;

/** The values of an `enum`, or of a `oneOf` of constants, each of which may have a `title` and `aliases`. */
export function optionsOf({ schema }: Field): { value: string; names: string[] }[] {
  const plain = stringsOf(schema.enum).map((value): JsonObject => ({ const: value }));
  return [...plain, ...[schema.oneOf, schema.anyOf].flat().filter(isObject)].flatMap(
    ({ const: value, title, aliases }) =>
      typeof value === 'string' ? { value, names: stringsOf([wordsOf(value).join(' '), title, aliases].flat()) } : [],
  );
}

/** An option that is an everyday word, or that would replace a default, counts only beside the field's name. */
export function findOptions(field: Field, passage: Passage): Candidate[] {
  const mentions = optionsOf(field).flatMap(({ value, names }) =>
    matchesIn(passage, phrasePattern(names)).map((mention) => ({ ...mention, value })),
  );
  const length = ({ start, end }: Mention): number => end - start;
  return mentions
    .filter((mention) => !mentions.some((other) => overlap(mention, other) && length(other) > length(mention)))
    .flatMap((mention) => {
      const word = wordsIn(mention);
      const needsCue = field.hasDefault || word.length < 3 || isCommonWord(word);
      const tie = tieOf(field, mention);
      const counts = !needsCue || tie >= Tie.direct || word === passage.flat.trim();
      return counts ? { mention, value: mention.value, tie } : [];
    });
}

/** Free text, or a yes or no, behind the field's name: "Site: North gate" or "the site is North gate". */
export function findLabelled(field: Field, passage: Passage): Candidate[] {
  return matchesIn(passage, field.cues).flatMap(({ start, end }) => {
    const rest = passage.text.slice(end, end + 300);
    const startsLabel = /(?:^|[\n.,;])[\s*•-]*(?:\w+ )?$/.test(textBefore({ passage, start, end }, 30));
    const labelled = startsLabel ? (AFTER_LABEL.exec(rest) ?? BARE_DIGITS.exec(rest))?.[1] : undefined;
    const value = (labelled ?? AFTER_VERB.exec(rest)?.[1])?.trim();
    if (!value) return [];
    const mention = { passage, start, end: passage.text.indexOf(value, end) + value.length };
    const tie = labelled ? Tie.labelled : Tie.direct;
    return [{ mention, value: field.type === 'boolean' ? truthOf(value) : value, tie }];
  });
}

function truthOf(answer: string): boolean | undefined {
  const word = flatten(answer).split(/\W/, 1)[0] ?? '';
  return YES.test(word) || (NO.test(word) ? false : undefined);
}
