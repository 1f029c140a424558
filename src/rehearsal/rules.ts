import type { MeshNode } from '../mesh/node.js';

const RULE_TYPES = new Set(['instructions', 'purpose', 'agent', 'skill', 'nodetype', 'markdown']);

export function typeNameOf(node: MeshNode): string {
  return node.nodeType.toLowerCase().replace(/^nodetype\//, '');
}

/** Whether the node instructs runs, as opposed to being a record that they work on. */
export function isRule(node: MeshNode): boolean {
  return RULE_TYPES.has(typeNameOf(node));
}
