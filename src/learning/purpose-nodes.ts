// A new purpose, with a page that is enough until the team gives it steps.
import { stableId } from '../common/hash.js';
import { latinSlugOf } from '../common/slug.js';
import { idOf, partitionOf } from '../mesh/paths.js';
import type { Step } from '../rules/index.js';

export interface PurposeWords {
  name: string;
  description: string;
  examples: string[];
  /** Without it, its mail goes to a person. */
  reply?: string;
}

export interface NewNode {
  path: string;
  fields: { nodeType: string; name: string; content: object };
}

export function purposePathOf(space: string, name: string): string {
  return `${space}/Purpose/${latinSlugOf(name).toLowerCase() || `request-${stableId(name).slice(0, 6)}`}`;
}

export function purposeNodes(
  path: string,
  { name, description, examples, reply }: PurposeWords,
): { page: NewNode & { steps: Step[] }; purpose: NewNode } {
  const instructions = `${partitionOf(path)}/Rules/${idOf(path)}`;
  const plain = (text: string): string => text.replace(/\{(?=[{%])/g, "{{ '{' }}");
  const steps = [reply ? { reply: plain(reply) } : { escalate: plain(`${name}. There are no steps for this yet.`) }];
  return {
    page: {
      path: instructions,
      steps,
      fields: { nodeType: 'Instructions', name: `Handling: ${name}`, content: { steps } },
    },
    purpose: { path, fields: { nodeType: 'Purpose', name, content: { description, examples, instructions } } },
  };
}
