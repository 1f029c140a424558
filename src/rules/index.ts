export { checkProcedure, placeOf, stepsOf } from './check.js';
export { renderQuery } from '../mesh/query-template.js';
export { hasSteps, stepsSchema, type Step } from './schema.js';
export { renderObject, renderText, renderValue } from './template.js';
export type * from './effects.js';
export { factOf } from './facts.js';
export { follow } from './interpreter.js';
