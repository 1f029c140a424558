// Each export is a step of that name.
export { agent } from './agent.js';
export { answer } from './answer.js';
export { assign } from './assign.js';
export { call } from './call.js';
export { create } from './create.js';
export { escalate } from './escalate.js';
export { expect } from './expect.js';
export { extract } from './extract.js';
export { find, list } from './search.js';
export { judge } from './judge.js';
export { load } from './load.js';
export { notify } from './notify.js';
export { reply } from './reply.js';
export { send } from './send.js';
export { set } from './set.js';
export { update } from './update.js';
