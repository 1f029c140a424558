import { isObject } from '../common/json.js';
import type { ToolCall, ToolOffer } from '../models/model.js';
import type { Catalogue } from '../tools/catalogue.js';
import type { PlannedCall } from './wire.js';

/** A plain path, up to any file name. Other arguments may quote a message, and a label is kept in Temporal's history. */
const PLAIN_PATH = /^@?\/?([\w.-]+(?:\/(?!content\b)[\w.*-]+)+)(?:\/|$)/;
const MAX_LABEL_CHARACTERS = 160;

export function planCall(call: ToolCall, offered: ToolOffer[], catalogue: Catalogue): PlannedCall {
  if (!offered.some(({ name }) => name === call.name)) return { label: 'A tool that the agent lacks', quick: true };
  const effect = catalogue.find(call.name, 'agent')?.effect;
  const path = isObject(call.input) ? (call.input.path ?? call.input.skillPath) : undefined;
  const target = effect && typeof path === 'string' ? PLAIN_PATH.exec(path)?.[1] : undefined;
  return {
    label: (target ? `${call.name} ${target}` : call.name).slice(0, MAX_LABEL_CHARACTERS),
    quick: effect === 'read' || effect === 'write',
  };
}
