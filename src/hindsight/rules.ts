import type { MeshNode } from '../mesh/node.js';
import { typeNameOf } from '../mesh/type-name.js';

export const RULE_TYPES = ['instructions', 'purpose', 'agent', 'skill', 'nodetype', 'markdown'];

/** Whether the node instructs runs, as opposed to being a record that they work on. */
export function isRule(node: Pick<MeshNode, 'nodeType'>): boolean {
  return RULE_TYPES.includes(typeNameOf(node));
}
