import { isObject } from '../../common/json.js';
import type { ToolCall } from '../../providers/model.js';
import type { Catalogue } from '../../tools/catalogue.js';
import type { Tool } from '../../tools/tool.js';
import type { Plan } from '../course.js';
import type { Terms } from './make-call.js';

/** A plain path, up to any file name. Other arguments may be long, or quote a message. */
const PLAIN_PATH = /^@?\/?([\w.-]+(?:\/(?!content\b)[\w.*-]+)+)(?:\/|$)/;
/** Whoever reaches Temporal reads its labels, and the path of a record may name a customer. */
const PLATFORM_PATH = /^(?:NodeType|Agent|Skill|Doc)\/[\w-]+$/;
const MAX_LABEL_CHARACTERS = 160;
const LACKING = 'A tool that the agent lacks';

type Call = Pick<ToolCall, 'name' | 'input'>;

export function planOf(catalogue: Catalogue, call: Call, { offers, powers }: Terms): Plan {
  const own = catalogue.find(call.name, 'agent');
  // A step's tool is named by its page, and a model's by whatever the model has read.
  const isOffered = offers ? offers.some(({ name }) => name === call.name) : !own || powers.tools.includes(call.name);
  if (!isOffered) return { label: LACKING, pace: 'quick' };
  if (!own) return { label: offers ? call.name : 'Call an outside tool', pace: 'slow' };
  const pace = own.effect === 'read' || own.effect === 'write' ? 'quick' : 'slow';
  return { label: labelOf(call, own, (path) => PLATFORM_PATH.test(path)), pace };
}

export function labelOf({ name, input }: Call, tool?: Tool, mayName: (path: string) => boolean = () => true): string {
  if (!tool) return LACKING;
  const path = isObject(input) && !name.includes('__') ? (input.path ?? input.skillPath) : undefined;
  const target = typeof path === 'string' && PLAIN_PATH.exec(path)?.[1];
  return (target && mayName(target) ? `${name} ${target}` : name).slice(0, MAX_LABEL_CHARACTERS);
}
