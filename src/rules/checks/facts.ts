// Facts that a step uses, although nothing can have set them.
import { isObject } from '../../common/json.js';
import { createLiquid } from '../../common/liquid.js';
import type { Step } from '../schema.js';
import { isTemplate } from '../template.js';
import { termsOf } from './conditions.js';
import { didYouMean } from './did-you-mean.js';
import type { Scope } from './scope.js';

const liquid = createLiquid();

export function factFaults({ when = '', ...action }: Step, scope: Scope): string[] {
  const facts = [...scope.facts.keys()];
  const terms = termsOf(when);
  const isFact = (name: string): boolean =>
    facts.some((fact) => `${name}.`.toLowerCase().startsWith(`${fact}.`.toLowerCase()));
  const hasOperators = terms.some(({ field, text }) => field === undefined && /[<>=≥≤≠]/.test(text));
  const bare = terms.filter(
    ({ field, text }) => !hasOperators && field === undefined && isFact(text.replace(/^-/, '')),
  );
  const faults = bare.map(
    ({ text }) => `when: ${text} alone is searched for as a word. Write ${text}:true, or ${text}:* for any value.`,
  );
  if (scope.isOpen) return faults;

  const unset = new Set([
    ...terms.flatMap(({ field }) => (field === undefined || isFact(field) ? [] : (field.split('.')[0] ?? ''))),
    ...variablesIn(when).filter((name) => !scope.facts.has(name)),
  ]);
  // An entry of these steps may use the entries before it.
  const entries = action.set ?? action.find ?? action.list;
  const earlier = new Set<string>();
  for (const [name, value] of Object.entries(entries ?? action)) {
    for (const used of variablesIn(value)) if (!scope.facts.has(used) && !earlier.has(used)) unset.add(used);
    if (entries) earlier.add(name);
  }
  return [...faults, ...[...unset].map((name) => unsetFault(name, scope))];
}

function unsetFault(name: string, { facts, unread }: Scope): string {
  const remedy = unread.has(name)
    ? ' It is readOnly or an owner, so extract never reads it. Set it, or take it from a record.'
    : didYouMean(name, [...facts.keys()]) || ' Set it in an earlier step, or add it to the type that is extracted.';
  return `nothing before this step sets the fact '${name}'.${remedy}`;
}

/** The names that the templates in a value take from outside. One that cannot be parsed is reported elsewhere. */
function variablesIn(value: unknown): string[] {
  if (Array.isArray(value) || isObject(value)) return Object.values(value).flatMap(variablesIn);
  if (typeof value !== 'string' || !isTemplate(value)) return [];
  try {
    const { globals, locals } = liquid.parseAndAnalyzeSync(value, undefined, { partials: false });
    // In a loop, a name may be read above the line that assigns it.
    return Object.keys(globals).filter((name) => !Object.hasOwn(locals, name));
  } catch {
    return [];
  }
}
