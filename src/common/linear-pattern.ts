import { RE2JS } from 're2js';
import { messageOf } from './errors.js';

/** Compiles a JSON Schema `pattern` for an engine that takes linear time, since `(a+)+$` would hang JavaScript's own. */
export function linearPattern(pattern: string): RE2JS {
  const source = RE2JS.translateRegExp(new RegExp(pattern, 'u'));
  try {
    return RE2JS.compile(source);
  } catch (error) {
    throw new Error(
      `the pattern ${pattern} is not supported (${messageOf(error)}). Write it without lookaround, backreferences ` +
        'and counts above 1,000; `not`, `allOf` and `maxLength` can say the same.',
      { cause: error },
    );
  }
}
