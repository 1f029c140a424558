import type { ScriptJob } from '../tools/code/index.js';
import { slow } from './activities.js';

export function runScript(job: ScriptJob): Promise<void> {
  return slow('Run the script').runScript(job);
}
