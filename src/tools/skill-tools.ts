import { z } from 'zod';
import { findSkill, scopeOf } from '../agents/index.js';
import { pageText, pointersBeyond } from './rule-text.js';
import { defineTool, type Tool } from './tool.js';

const loadSkill = defineTool({
  name: 'load_skill',
  title: 'Load a skill',
  description: "Returns a skill's instructions, for you to follow.",
  input: z.object({ skillPath: z.string().describe('Its path, or its id') }),
  effect: 'read',
  async run({ skillPath }, { mesh, contextPath }) {
    const skill = await findSkill(mesh, await scopeOf(mesh, contextPath), skillPath);
    if (!skill) return { text: `Not found: ${skillPath}. Search 'nodeType:Skill' lists the skills.`, isError: true };

    const { text, unresolved } = await pageText(mesh, skill);
    const note = unresolved.length > 0 ? `\n\nThese references were not resolved: ${unresolved.join(', ')}.` : '';
    return { text: text + note, pointers: pointersBeyond(skill.path, text) };
  },
});

export const SKILL_TOOLS: Tool[] = [loadSkill];
