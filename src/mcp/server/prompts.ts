import type {
  GetPromptRequest,
  GetPromptResult,
  ListPromptsResult,
  PromptMessage,
} from '@modelcontextprotocol/sdk/types.js';
import { proseOf } from '../../agents/index.js';
import { MeshflowError } from '../../common/errors.js';
import type { Mesh } from '../../mesh/mesh.js';
import type { MeshNode } from '../../mesh/node.js';
import { samePath } from '../../mesh/paths.js';
import { isOfType } from '../../mesh/type-name.js';
import { hasSteps } from '../../rules/index.js';
import type { Session } from './session.js';
import { INCLUDED_MAIL_NOTICE, UNTRUSTED_META, watchForMail } from './untrusted.js';

/** Hosts show prompts as a menu. Any further skills are found by searching, and can be asked for by path. */
const MOST_LISTED = 200;

const ARGUMENTS = [
  { name: 'task', description: 'What to apply the skill to' },
  { name: 'contextPath', description: 'The node that the task is about' },
];

/** A skill's id is its name, unless another skill shares the id. Then its path is. */
async function namedSkills(mesh: Mesh): Promise<{ name: string; skill: MeshNode }[]> {
  const { items } = await mesh.search('nodeType:Skill', { limit: MOST_LISTED });
  return items.map((skill) => {
    const isShared = items.some((other) => other !== skill && samePath(other.id, skill.id));
    return { name: isShared ? skill.path : skill.id, skill };
  });
}

export async function listPrompts(mesh: Mesh): Promise<ListPromptsResult> {
  const prompts = (await namedSkills(mesh)).map(({ name, skill }) => {
    return { name, title: skill.name, description: skill.description ?? skill.name, arguments: ARGUMENTS };
  });
  return { prompts };
}

export async function getPrompt(session: Session, request: GetPromptRequest['params']): Promise<GetPromptResult> {
  const { name, arguments: { task, contextPath } = {} } = request;
  const mesh = session.store.as(session.caller);
  const skill = name.includes('/')
    ? await mesh.get(name)
    : (await namedSkills(mesh)).find((named) => samePath(named.name, name))?.skill;
  if (!skill || !isOfType(skill, 'Skill')) {
    throw new MeshflowError(
      'not_found',
      `There is no prompt '${name}'. Use a name from prompts/list, or a skill's path.`,
    );
  }
  // A skill's prose can include other nodes.
  const watched = watchForMail(session);
  const parts = [
    `Follow the skill ${skill.path}, using the tools of the mesh.`,
    (await proseOf(watched.mesh, skill)).text,
    hasSteps(skill) &&
      `It has steps, which code carries out. Call start_run with the task "/${skill.id} …" and a contextPath.`,
    contextPath && `Context: ${contextPath}`,
    task && `Task: ${task}`,
  ];
  const text = parts.filter(Boolean).join('\n\n');
  const { description } = skill;
  if (!watched.hasShownMail()) return { description, messages: [messageOf(text)] };
  return { description, messages: [messageOf(text), messageOf(INCLUDED_MAIL_NOTICE)], _meta: UNTRUSTED_META };
}

function messageOf(text: string): PromptMessage {
  return { role: 'user', content: { type: 'text', text } };
}
