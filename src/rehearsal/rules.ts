import type { MeshNode } from '../mesh/node.js';

export const RULE_TYPES = ['instructions', 'purpose', 'agent', 'skill', 'nodetype', 'markdown'];

export function typeNameOf(node: Pick<MeshNode, 'nodeType'>): string {
  return node.nodeType.toLowerCase().replace(/^nodetype\//, '');
}

/** Whether the node instructs runs, as opposed to being a record that they work on. */
export function isRule(node: Pick<MeshNode, 'nodeType'>): boolean {
  return RULE_TYPES.includes(typeNameOf(node));
}
