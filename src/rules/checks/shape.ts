// What is wrong with a step as it is written, whatever else the mesh holds.
import type { z } from 'zod';
import { messageOf } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { checkQuery } from '../../mesh/query-template.js';
import { parseFactQuery, parseQuery } from '../../mesh/query/index.js';
import { actionOf, ACTIONS, kindOf, stepsSchema, type Action, type Step } from '../schema.js';
import { checkTemplates } from '../template.js';
import { slipsIn } from './conditions.js';
import { didYouMean } from './did-you-mean.js';

export const CURLY_QUOTES = 'a query has curly quotes, which would be searched for. Write straight ones: "…"';

function formOf(key: Action | 'when' | 'comment'): string {
  if (key === 'when') return "when: 'amount:>3000'";
  return key === 'comment' ? 'comment: text' : kindOf(key).form;
}

/** The step, if it has the shape of one, and what is wrong with that shape. */
export function readStep(written: unknown): { step?: Step; faults: string[] } {
  const { data: step, error } = stepsSchema.element.safeParse(written);
  // What a comment quotes is neither a template nor the use of a fact.
  delete step?.comment;
  const unquoted = unquotedTemplates(written, []);
  if (unquoted.length > 0) return { step, faults: unquoted };
  const issues = error?.issues ?? [];
  const causes = issues.filter(({ code, path }) => code !== 'custom' || path.length > 0);
  return { step, faults: (causes.length > 0 ? causes : issues).map(describeIssue) };
}

/** `issue.path` starts within the step. */
export function describeIssue(issue: z.core.$ZodIssue): string {
  const [action] = issue.path;
  if (action === undefined) {
    if (issue.code === 'invalid_type' && issue.expected === 'object') {
      return 'a step is a name, a colon, a space and a value, as in extract: Type.';
    }
    if (issue.code !== 'unrecognized_keys') return issue.message;
    const guess = didYouMean(issue.keys[0] ?? '', [...ACTIONS, 'when']);
    return `unknown step '${issue.keys.join("', '")}'.${guess} Use one of ${ACTIONS.join(', ')}, with an optional when.`;
  }
  return `${issue.path.join('.')}: ${problemOf(issue)}. The form is ${formOf(action as Action)}.`;
}

function problemOf(issue: z.core.$ZodIssue): string {
  if (issue.code === 'unrecognized_keys') return `'${issue.keys.join("', '")}' is not known here`;
  if (issue.code === 'too_small') return issue.origin === 'string' ? 'it is empty' : `give at least ${issue.minimum}`;
  if (issue.code === 'invalid_type' && issue.message.endsWith('undefined')) return 'it is missing';
  return issue.code === 'custom' ? issue.message : 'it does not have the right form';
}

/** YAML reads `{{ a }}` as a map whose one key is the map `{ a }`. */
function unquotedTemplates(value: unknown, keys: string[]): string[] {
  if (!isObject(value) && !Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    if (inner !== null || !/^\{.*\}$|^\[object Object\]$/s.test(key)) return unquotedTemplates(inner, [...keys, key]);
    const template = key.startsWith('{') ? `{${key.replace(/\s+/g, ' ')}}` : '{{ … }}';
    return `${keys.join('.') || 'the step'} has a template without quotes, which YAML reads as a map. Write "${template}".`;
  });
}

/** Each query of a step, under the name of its place. */
export function queriesOf(step: Step): [place: string, query: string][] {
  const { action, kind, given } = actionOf(step);
  const own = Object.entries(kind.queries?.(given) ?? {}).map(([name, query]): [string, string] => [
    `${action}.${name}`,
    query,
  ]);
  return step.when === undefined ? own : [['when', step.when], ...own];
}

/** Word processors type them unasked, and a `when` in them is valid but never holds. */
export function hasCurlyQuotes(step: Step): boolean {
  return queriesOf(step).some(([, query]) => /(?:^|[\s(:|-])[“”„‘«]/.test(query.replace(/"[^"]*"|'[^']*'/g, '')));
}

/** Faults in a step's templates and queries. */
export function textFaults(step: Step): string[] {
  const faults = Object.entries(step).flatMap(([key, value]) =>
    failureOf(`bad template in ${key}`, () => checkTemplates(value)),
  );
  if (hasCurlyQuotes(step)) return [...faults, CURLY_QUOTES];
  for (const [place, query] of queriesOf(step)) {
    if (failureOf(place, () => checkTemplates(query)).length > 0) continue;
    const overFacts = place === 'when';
    const slips = slipsIn(query, { overFacts }).map((slip) => `${place}: ${slip}`);
    const parse = (): void => checkQuery(query, overFacts ? parseFactQuery : parseQuery);
    faults.push(...(slips.length > 0 ? slips : failureOf(`bad query in ${place}`, parse)));
  }
  return faults;
}

function failureOf(what: string, check: () => void): string[] {
  try {
    check();
    return [];
  } catch (error) {
    return [`${what}: ${messageOf(error).split('\n', 1)[0]}`];
  }
}
