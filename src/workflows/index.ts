export { processEmail, processTask } from './process-run.js';
export { runScript } from './run-script.js';
export { recall } from './recall.js';
export { rehearse } from './rehearse.js';
export { timer } from './timer.js';
export { trial } from './trial.js';
