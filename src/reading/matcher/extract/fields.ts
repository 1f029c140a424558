import type { JsonObject } from '../../../common/json.js';
import { wordsOf } from '../../../common/words.js';
import type { TypeContent } from '../../../mesh/node-type.js';
import { everyWord, flatten, isCommonWord } from '../text/language.js';
import { numberingPattern, propertiesOf } from '../../../mesh/types/properties.js';

/** A property of a schema, with the words that point to its value in a text. */
export interface Field {
  name: string;
  /** What to call it in a reply. */
  title: string;
  schema: JsonObject;
  type?: string;
  /** The sender has to state it. */
  isRequired: boolean;
  hasDefault: boolean;
  /** Its name, title and aliases. */
  cues: RegExp;
  /** The telling words of its name alone, which count only close to a value. */
  hints: RegExp;
  /** Words that tell the matter which the value belongs to. */
  near: RegExp;
  /** Words that mark a value as being about something else. */
  notNear: RegExp;
  /** Everything that the schema says about it, flattened. */
  about: string;
}

/** The field that holds the sender's own account. */
export const DESCRIPTION = 'description';
const PLAIN_NAME_WORDS = new Set(['date', 'day', 'number', 'no', 'id', 'code', 'count', 'name', 'type', 'num']);

/** The fields that a sender may fill: not those that are `readOnly`, nor the owners, which the mesh sets. */
export function fieldsOf(type: TypeContent): Field[] {
  const required = stringsOf(type.schema?.required);
  return Object.entries(propertiesOf(type))
    .filter(([name, schema]) => !schema.readOnly && !type.owners?.includes(name))
    .map(([name, property]) => {
      const isNumbered = type.numbering?.field === name;
      const schema = isNumbered ? { pattern: numberingPattern(type), ...property } : property;
      const hasDefault = type.defaultValues?.[name] !== undefined;
      const nameWords = wordsOf(name);
      const names = [nameWords.join(' '), ...stringsOf([schema.title]), ...stringsOf(schema.aliases)];
      const inverted = `${nameWords.at(-1)} of ${nameWords.slice(0, -1).join(' ')}`;
      const telling = nameWords.filter((word) => !PLAIN_NAME_WORDS.has(word) && !isCommonWord(word));
      return {
        name,
        title: typeof schema.title === 'string' ? schema.title : nameWords.join(' '),
        schema,
        type: stringsOf([schema.type].flat()).find((kind) => kind !== 'null'),
        isRequired: required.includes(name) && !isNumbered && !hasDefault,
        hasDefault: hasDefault || schema.default !== undefined,
        cues: phrasePattern([...names, nameWords.length > 1 ? inverted : '']),
        hints: phrasePattern(telling.map((word) => word.replace(/(?<=.{5})(?:al|y|ure|ed|e|ion|ing|s)?$/, '*'))),
        near: phrasePattern(stringsOf(schema.near)),
        notNear: phrasePattern(stringsOf(schema.notNear)),
        about: flatten([...names, ...stringsOf([schema.description])].join(' | ')),
      };
    });
}

/** Finds the phrases in flattened text, inflected too. A final `*` stands for any ending. */
export function phrasePattern(phrases: string[]): RegExp {
  const sources = phrases
    .map((phrase) => ({ words: flatten(phrase).match(/[\p{L}\p{N}]+/gu) ?? [], isStem: phrase.endsWith('*') }))
    .filter(({ words }) => words.length > 0)
    .map(({ words, isStem }) => {
      const inflection = (words.at(-1)?.length ?? 0) > 3 ? '(?:s|e|en|es|n|d|ed)?' : '';
      return words.join('[^a-z0-9\\n]{0,3}') + (isStem ? '[a-z]*' : inflection);
    })
    .sort((one, other) => other.length - one.length);
  return everyWord(sources.join('|') || '(?!)');
}

export function stringsOf(list: unknown): string[] {
  return Array.isArray(list) ? list.filter((item) => typeof item === 'string') : [];
}
