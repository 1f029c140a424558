// Each export is a key of `on`.
export { change } from './change.js';
export { every } from './every.js';
export { schedule } from './schedule.js';
export { webhook } from './webhook.js';
