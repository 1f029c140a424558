export { processEmail } from './process-email.js';
export { processTask } from './process-task.js';
export { runScript } from './run-script.js';
export { recall } from './recall.js';
export { rehearse } from './rehearse.js';
