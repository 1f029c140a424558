import { proseOf } from '../agents/index.js';
import { isRefusal, MeshflowError } from '../common/errors.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import type { Page } from '../rules/effects.js';
import { stepsOf } from '../rules/index.js';
import type { NewEntry } from '../runs/entry-log.js';
import type { Course } from './course.js';

/** Nothing if there is no such node. Throws a refusal if its steps are malformed. */
export async function loadPage(course: Course, key: string, path: string): Promise<Page | undefined> {
  const { prompts } = course.services;
  const plan = { label: 'Load the instructions', pace: 'read' } as const;
  const { data } = await course.enter<{ page?: string; fault?: string }>(key, plan, async () => {
    const { mesh, read } = course.session({ isBrief: true });
    try {
      const node = await mesh.get(path);
      if (!node) return { data: {} };
      const { page, shown } = await pageOf(mesh, node);
      return { shown, data: { page: await prompts.put(page) }, read };
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { data: { fault: error.message }, read };
    }
  });
  if (data.fault) throw new MeshflowError('invalid_input', data.fault);
  return data.page ? prompts.get<Page>(data.page) : undefined;
}

export async function pageOf(mesh: Mesh, node: MeshNode): Promise<{ page: Page; shown: NewEntry<unknown>['shown'] }> {
  const steps = stepsOf(node);
  const { text, unresolved } = await proseOf(mesh, node);
  const warnings = unresolved.map((reference) => `Warning: ${node.path} includes ${reference}, which was not found.`);
  return {
    page: { path: node.path, steps, prose: text },
    shown: { kind: 'instructions', label: `Instructions: ${node.path}`, text: warnings.join('\n\n') || undefined },
  };
}

export function dangling(pointer: string): string {
  return `${pointer}, which does not exist or has an unknown nodeType. Correct that, or restore it under Deleted, and retry.`;
}
