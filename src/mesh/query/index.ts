export type { Condition, Place, Query } from './ast.js';
export { allOf, anyOf, at, below, contentIs, EVERYTHING, not, NOTHING, ofType, within } from './conditions.js';
export { evaluate, matcherFor, matchesFacts, matchesNode } from './evaluate.js';
export { holds } from './holds.js';
export { literal } from './literal.js';
export { parseFactQuery, parseQuery } from './parse.js';
export { DEFAULT_LIMIT, MAX_LIMIT, pageSize, type QueryOptions } from './plan.js';
export { project } from './project.js';
