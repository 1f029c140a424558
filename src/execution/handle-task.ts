import type { Scope } from '../agents/agent.js';
import { findSkill, parseSlashCommand } from '../agents/index.js';
import { MeshflowError } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { dateOf } from '../mesh/storage/clock.js';
import type { Page } from '../rules/effects.js';
import { factOf, follow } from '../rules/index.js';
import type { Ending, RunRecord } from '../runs/run-record.js';
import type { Powers } from './begin.js';
import type { Course, Performed } from './course.js';
import { noteHandOver } from './ending.js';
import { pageEffects, type Matter } from './page-effects.js';
import { dangling, pageOf } from './pages.js';

const FREE_TEXT: Page = { path: '', steps: [], prose: '' };

const WITHOUT_MODEL = `No language model is set up, so I cannot answer free text. These work without one:
- A skill that has steps. Type / and its name, with the space or the record that it serves as the context.
- Mail to a mailbox whose instructions have steps.
- Searching, reading and editing, in the portal, on the command line and over MCP.

To talk freely, set ANTHROPIC_API_KEY or MESHFLOW_MODEL, and start Meshflow again.`;

interface Assignment {
  /** The hash of the skill's page. */
  page?: string;
  facts: JsonObject;
}

/** A user's message, a delegated task, or the check of an imported record. */
export async function handleTask(course: Course, powers: Powers): Promise<Ending> {
  const { services, run } = course;
  const { data } = await course.enter('skill', { label: 'Load the instructions', pace: 'read' }, () =>
    assign(course, powers),
  );
  const page = data.page ? await services.prompts.get<Page>(data.page) : FREE_TEXT;
  if (!data.page && !course.models) return { status: 'done', summary: WITHOUT_MODEL };

  const seed = run.kind === 'afterImport' ? (run.contextPath ?? '') : (run.original ?? run)._id;
  const matter = {
    powers,
    post: postOfText(run, parseSlashCommand(run.task ?? '')?.rest ?? run.task ?? ''),
    request: 0,
    isChat: page.steps.length === 0,
  };
  const { replies, handOver, remark } = await follow(
    page,
    { facts: data.facts, hasVeto: false, seed },
    pageEffects(course, matter),
  );
  if (handOver) {
    noteHandOver(course, handOver);
    return { status: 'escalated', summary: handOver.reason, urgent: handOver.urgent };
  }
  const answer = replies.map(({ text }) => text).join('\n\n') || remark;
  return { status: 'done', summary: answer ?? `Followed the steps of ${page.path}.` };
}

async function assign(course: Course, { scope }: Powers): Promise<Performed<Assignment>> {
  const { run, services } = course;
  const { mesh, read } = course.session({ isBrief: true });
  const { skill, facts } = await (run.kind === 'afterImport' ? afterImport : asked)(mesh, run, scope);
  if (!skill) return { data: { facts } };
  const { page, shown } = await pageOf(mesh, skill);
  return { shown, data: { page: await services.prompts.put(page), facts }, read };
}

async function asked(
  mesh: Mesh,
  { task = '', contextPath }: RunRecord,
  scope: Scope,
): Promise<{ skill?: MeshNode; facts: JsonObject }> {
  const command = parseSlashCommand(task);
  const skill = command && (await findSkill(mesh, scope, command.skill));
  if (!command || skill) return { skill, facts: { task, arguments: command?.rest, contextPath } };
  throw new MeshflowError(
    'not_found',
    `There is no skill /${command.skill} ${contextPath ? `for ${contextPath}` : 'without a context'}. ` +
      "Search 'nodeType:Skill', and give a context path in the skill's partition.",
  );
}

async function afterImport(mesh: Mesh, run: RunRecord, scope: Scope): Promise<{ skill: MeshNode; facts: JsonObject }> {
  const { skill: name = '', contextPath = '' } = run;
  const skill = await findSkill(mesh, scope, name);
  if (!skill)
    throw new MeshflowError('not_found', dangling(`The afterImport of the type of ${contextPath} points to ${name}`));
  const record = await mesh.get(contextPath);
  if (!record) throw new MeshflowError('not_found', `The imported record ${contextPath} is gone.`);
  const user = run.sender === undefined ? await mesh.get(run.caller.userId) : undefined;
  return { skill, facts: { record: factOf(record), sender: run.sender ?? (user && factOf(user).email), contextPath } };
}

/** Outside mail, `extract` and `judge` read the task, or a webhook's payload. */
export function postOfText({ _id, original, createdAt }: RunRecord, body: string): Matter['post'] {
  const date = original ? dateOf(original.order) : createdAt;
  const thread = [{ path: original?._id ?? _id, direction: 'Inbound' as const, body, date: date.toISOString() }];
  return { thread, whole: () => Promise.resolve({ thread, documents: [], pictures: [] }) };
}
