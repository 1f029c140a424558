import type { Problem } from '../api/client.js';
import { humanise } from '../format.js';

/** Messages by the place of their field, such as `content.amount` or `content.steps.2`. */
export type Faults = Map<string, string>;

const MISSING = /(content[\w.$-]*) must have required property '([^']+)'/g;
const WRONG = /(content(?:\.[\w$-]+)+) (must (?!have required).*?)\.(?= content| Unknown key|$)/g;
const UNKNOWN = /Unknown key '([^']+)' in (content(?:\.[\w$-]+)*)\.( Did you mean[^?]*\?)?/g;

/** Sorts the server's account of what is wrong by field. */
export function faultsOf(problem?: Problem): Faults {
  const faults: Faults = new Map();
  if (!problem) return faults;
  const { detail, place } = problem;
  if (place)
    faults.set(
      `content.${place.replace(/^content\./, '').replace(/\[(\d+)\]/g, '.$1')}`,
      detail.replace(/^\S+, s(?=tep)/, 'S'),
    );
  for (const [, key, parent, advice = ''] of detail.matchAll(UNKNOWN))
    faults.set(`${parent}.${key}`, `'${key}' is not known here.${advice}`);
  for (const [, parent, key] of detail.matchAll(MISSING)) faults.set(`${parent}.${key}`, 'This is required.');
  for (const [, field = '', rule = ''] of detail.matchAll(WRONG)) {
    faults.set(
      field,
      rule.startsWith('must match pattern') ? 'This does not have the expected form.' : `This ${rule}.`,
    );
  }
  return faults;
}

/** The first fault at or below a field, with the keys that lead from the field to it. */
export function faultWithin(faults: Faults, place: string): { keys: string[]; message: string } | undefined {
  const [found, message] = [...faults].find(([at]) => `${at}.`.startsWith(`${place}.`)) ?? [];
  return found && message ? { keys: found.slice(place.length).split('.').slice(1), message } : undefined;
}

/** Where the fields themselves say what is wrong, naming them is enough. */
export function inBrief(problem?: Problem): Problem | undefined {
  const fields = new Set([...faultsOf(problem).keys()].map((place) => humanise(place.split('.')[1] ?? '')));
  return problem && fields.size > 0 ? { ...problem, detail: `Please check: ${[...fields].join(', ')}.` } : problem;
}
