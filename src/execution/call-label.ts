import { isObject } from '../common/json.js';
import type { ToolCall, ToolOffer } from '../providers/model.js';
import type { Catalogue } from '../tools/catalogue.js';
import type { PlannedCall } from './wire.js';

/** A plain path, up to any file name. Other arguments may be long, or quote a message. */
const PLAIN_PATH = /^@?\/?([\w.-]+(?:\/(?!content\b)[\w.*-]+)+)(?:\/|$)/;
/** Whoever reaches Temporal reads its labels, and the path of a record may name a customer. */
const PLATFORM_PATH = /^(?:NodeType|Agent|Skill|Doc)\/[\w-]+$/;
const MAX_LABEL_CHARACTERS = 160;

export function planCall(call: ToolCall, offered: ToolOffer[], catalogue: Catalogue): PlannedCall {
  const effect = catalogue.find(call.name, 'agent')?.effect;
  return {
    label: labelOf(call, offered, catalogue, (path) => PLATFORM_PATH.test(path)),
    quick: !isOffered(call, offered) || effect === 'read' || effect === 'write',
  };
}

export function labelOf(
  call: ToolCall,
  offered: ToolOffer[],
  catalogue: Catalogue,
  mayName: (path: string) => boolean = () => true,
): string {
  if (!isOffered(call, offered)) return 'A tool that the agent lacks';
  const path = isObject(call.input) ? (call.input.path ?? call.input.skillPath) : undefined;
  const target = catalogue.find(call.name, 'agent') && typeof path === 'string' && PLAIN_PATH.exec(path)?.[1];
  return (target && mayName(target) ? `${call.name} ${target}` : call.name).slice(0, MAX_LABEL_CHARACTERS);
}

function isOffered(call: ToolCall, offered: ToolOffer[]): boolean {
  return offered.some(({ name }) => name === call.name);
}
