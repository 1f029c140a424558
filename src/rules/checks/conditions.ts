// Reads a query as its author wrote it, with every branch of its template, for terms that would mislead.
import { FIELD_NAME } from '../../mesh/query/qualifiers.js';
import { asInstant } from '../../mesh/query/values.js';

/** A word has no `field`. `text` is all of it, as written. */
export interface Term {
  text: string;
  field?: string;
  value: string;
}

const OUTPUT = '{{…}}';
const TAG = '\uE000';
const SILENT_BLOCK = /\{%-?\s*(capture|comment)\b.*?\{%-?\s*end\1\s*-?%\}/gs;
const QUOTED = String.raw`(?<=^|[\s(:|<>=\uE000-])(?:"[^"]*"|'[^']*')`;
const WORD = new RegExp(String.raw`(?:${QUOTED}|(?<=:)\((?:${QUOTED}|[^()])*\)|[^\s()])+`, 'g');
const TERM = new RegExp(`^-?(${FIELD_NAME}):(.*)$`, 'su');

const OPERATOR = /!==?|<>|=>|=<|[<>]=?|===?|=|[≥≤≠]/;
const SPELLINGS: Record<string, string> = { '=>': '>=', '=<': '<=', '≥': '>=', '≤': '<=' };
const GROUPED_NUMBER = /^-?\d+(?:\.\d{3})*,\d[\d,.]*$|^-?\d+(?:'\d{3})+(?:\.\d+)?$|^-?[1-9]\d{0,2}(?:\.000)+$/;
const SUM = /^\p{Sc}\s?\d[\d,.]*$|^\d[\d,.]*\s?(?:\p{Sc}|%|k|m|[A-Z]{3})$|^\d{1,3}(?:[ _]\d{3})+$/u;
const OTHER_DATE = /^\d\d?([./-])\d\d?\1\d{4}$|^\d{4}([./])\d\d?\2\d\d?$|^\d{4}-(?:\d-\d\d?|\d\d-\d)$/;
const LOOSE_DATE = /^\d\d?([./])\d\d?\1\d\d$|^(?:\d\d?\S* \p{L}+|\p{L}+\.? \d\d?\S*),? \d{4}$|^\d{4}-\d\d-\d\d$/u;
const DAY_IN_WORDS = /^(?:today|now|yesterday|tomorrow)$/i;

export function termsOf(query: string): Term[] {
  const outline = query
    .replace(SILENT_BLOCK, '')
    .replace(/\{\{.*?\}\}/gs, OUTPUT)
    .replace(/\{%.*?%\}/gs, TAG);
  return (outline.match(WORD) ?? []).flatMap((word) => {
    // A tag after the colon may give the value, so it counts as one that is not known.
    const text = word.replace(/^\uE000+|(?<![:<>=\uE000])\uE000+$/g, '').replace(/\uE000+/g, OUTPUT);
    const [, field, value = text] = TERM.exec(text) ?? [];
    return text === '' || text === '-' ? [] : { text, field, value };
  });
}

/** The plain values of a term: `a`, `a|b` or `(a OR b)`. */
export function valuesOf({ value }: Term): string[] {
  const values = value.replace(/^\((.*)\)$/s, '$1').split(/\||\s+or\s+/i);
  return values.map((one) => unquote(one.trim())).filter((one) => one !== '' && !/[*{]/.test(one));
}

/** Each term that is valid, but does not mean what it looks like, with what to write. */
export function slipsIn(query: string, { overFacts }: { overFacts: boolean }): string[] {
  if (overFacts && /^\s*\{\{[^}|'"]*[<>=][^}]*\}\}\s*$/.test(query)) {
    return ['a condition is a query, and not a template that gives true or false. Write it like amount:>3000.'];
  }
  const terms = termsOf(query);
  const slips = terms.map((term, index) => {
    const [before, after] = [terms[index - 1], terms[index + 1]];
    return term.field === undefined ? slipInWord(term, before, after, overFacts) : slipInTerm(term, after);
  });
  return [...new Set(slips.filter((slip) => slip !== undefined))];
}

function slipInWord({ text }: Term, before?: Term, after?: Term, overFacts?: boolean): string | undefined {
  if (/^-?["']/.test(text) && before?.value !== '') return undefined;
  if (/^(?:or|and)$/i.test(text)) return undefined;
  if (text === '&&' || text === '||')
    return `${text} is searched for as a word. Write ${text === '&&' ? 'AND' : 'OR'}.`;
  if (text === 'NOT' || (/^not$/i.test(text) && (overFacts || after?.field)) || /^!(?!=)/.test(text)) {
    return `${text} is searched for as a word. To exclude, write a minus, as in -status:Done.`;
  }
  const operator = /^["']/.test(text) ? null : OPERATOR.exec(text);
  if (operator) {
    const [left, right] = [text.slice(0, operator.index), text.slice(operator.index + operator[0].length)];
    const written = [!left && before?.text, text, !right && after?.text].filter(Boolean).join(' ');
    const meant = comparison(left || (before?.field ?? before?.text), operator[0], right || after?.text);
    return `${written} compares nothing, but is searched for as words. Write ${meant}, with a colon and no spaces.`;
  }
  // What an operator follows is reported with that operator.
  if (before?.field === undefined || (after?.field === undefined && OPERATOR.exec(after?.text ?? '')?.index === 0)) {
    return undefined;
  }
  if (before.value === '' && !text.startsWith('-')) {
    return `${before.text} ${text} asks whether ${before.field} is missing. Write ${before.text}${text}, with no space.`;
  }
  if (/^[<>]=?\d+$/.test(before.value) && (overFacts || /^\d{3}$/.test(text))) {
    return `in ${before.text} ${text}, the value ends at the space. Write a number like 5000.5, or a date like 2031-05-01.`;
  }
  return undefined;
}

function slipInTerm({ text, field, value }: Term, after?: Term): string | undefined {
  const operator = OPERATOR.exec(value);
  const sign = operator?.index === 0 ? operator[0] : '';
  const operand = value.slice(sign.length);
  if (sign && (!/^[<>]=?$/.test(sign) || operand === '')) {
    return `${text} is no comparison. Write ${comparison(field, sign, operand || after?.text)}.`;
  }
  if (/^![\p{L}\p{N}*"']/u.test(value)) return `${text} does not exclude. Write -${field}:${value.slice(1)}.`;
  if (/^[\d.-]*\d\.\.$|^\.\.[\d.-]+$/.test(value)) {
    return `${text} is no range, which needs both ends. For one end, write ${field}:>=100 or ${field}:<=100.`;
  }
  const ends = operand.split('..');
  const isOrdered = sign !== '' || ends.length === 2;
  // Quotes say that text is meant, unless it is to be put in order.
  return ends.map((end) => slipInValue(text, isOrdered ? unquote(end) : end, isOrdered)).find(Boolean);
}

function slipInValue(term: string, value: string, isOrdered: boolean): string | undefined {
  if (OTHER_DATE.test(value) || (isOrdered && LOOSE_DATE.test(value) && !asInstant(value))) {
    return `in ${term}, ${value} is not read as a date. Write a day that exists, like 2031-05-01.`;
  }
  if (isOrdered && DAY_IN_WORDS.test(value)) {
    return `in ${term}, ${value} is only a word. Write a date like 2031-05-01, or {{ now }}.`;
  }
  if (isOrdered ? GROUPED_NUMBER.test(value) || SUM.test(value) : /^\d{1,3}(?:,\d{3})+(?:\.\d+)?$/.test(value)) {
    return `in ${term}, ${value} is not the number that it looks like. Write digits alone, like 5000 or 5000.5.`;
  }
  return undefined;
}

function comparison(field = 'name', operator: string, value = 'value'): string {
  const name = field.includes(OUTPUT) ? 'name' : field;
  if (/^(?:!=|<>|≠)/.test(operator)) return `-${name}:${value}`;
  return `${name}:${SPELLINGS[operator] ?? (operator.startsWith('=') ? '' : operator)}${value}`;
}

function unquote(value: string): string {
  return value.replace(/^(["'])(.*)\1$/s, '$2');
}
