import { isDeepStrictEqual } from 'node:util';
import type { Agent, ApprovalRule, Scope } from '../agents/agent.js';
import { resolveAgent, scopeOf } from '../agents/index.js';
import { mandateFor, mandatorOf } from '../cases/events.js';
import type { Mandate } from '../mail/mandate.js';
import { idOf, pathKey } from '../mesh/paths.js';
import { BUILT_IN, engineOf, enginesOf, type ModelTier } from '../providers/model.js';
import { type Allowance, hasMandate, mailboxKeyOf, type RunRecord } from '../runs/run-record.js';
import * as to from '../runs/transitions.js';
import { CASE_TOOL_NAMES } from '../tools/case-tools.js';
import { watchedForMail } from './after-mail/watch-mesh.js';
import { checkRules } from './calls/approval.js';
import type { Course } from './course.js';
import type { Services } from './services.js';
import { openSession } from './session.js';

const AFTER_IMPORT_TOOLS = ['Get', 'Search', 'Create', 'Update', 'Patch', 'EditContent', 'Escalate'];

/** What the calls of an agent, or of the steps that run in its name, may do. */
export interface Powers {
  /** The names of the tools that are not an outside server's. */
  tools: string[];
  approve: ApprovalRule[];
  scope: Scope;
  tier: ModelTier;
}

/** Fixes what holds for the whole run: the moment of its rules, its agent, and its budget. */
export async function begin(course: Course): Promise<Powers> {
  const label = course.run.kind === 'mail' ? 'Take in the message' : 'Take in the task';
  const entry = await course.enter<Powers>('begin', { label, pace: 'read' }, async () => {
    const { services, run } = course;
    const beganAt = run.beganAt ?? services.store.now();
    const fixed = { ...(await renewedMandate(course)), beganAt, rulesAsOf: run.rulesAsOf ?? beganAt };
    const { sharedLookup, world } = course;
    const session = openSession(
      services.store,
      { ...run, ...fixed },
      { isBrief: true, sharedLookup, view: world.view },
    );
    const scope = await scopeOf(watchedForMail(course, session.mesh), run.contextPath);
    if (run.kind === 'afterImport') {
      await course.change(to.begin({ ...fixed, engine: BUILT_IN }));
      return { data: { tools: AFTER_IMPORT_TOOLS, approve: run.approve, scope, tier: 'light' } };
    }

    const agent = await resolveAgent(session.mesh, scope, fixed.agentName ?? run.agentName, services.registeredTools);
    const engine = engineOf(course.models, agent.tier, run.modelId);
    const engines = enginesOf(course.models);
    await course.change(
      to.begin({ ...fixed, engine, engines, agent: agent.path, budgets: budgetsOf(services, run, agent) }),
    );
    if (run.kind === 'task') await services.threads.markExecuting(run);
    return { data: await powersOf(course, agent, scope), read: session.read };
  });
  return entry.data;
}

export async function powersOf(course: Course, agent: Agent, scope: Scope): Promise<Powers> {
  const { services, run } = course;
  const own = agent.approve.filter((rule) => !run.approve.some((known) => isDeepStrictEqual(known, rule)));
  const approve = [...run.approve, ...own];
  checkRules(services, approve);
  const writes = run.caller.confinement?.writes.map((name) => idOf(pathKey(name))) ?? [];
  // Elsewhere they would only lengthen the prompt.
  const hasCases =
    run.cause !== undefined ||
    (hasMandate(run) && (await course.glance().caseTypes()).some(({ id }) => writes.includes(pathKey(id))));
  const tools = [...agent.tools, ...(run.kind === 'mail' ? ['Reply'] : []), ...(hasCases ? CASE_TOOL_NAMES : [])];
  return { tools, approve, scope, tier: agent.tier };
}

/** The mailbox or the trigger may be what was corrected before a retry. */
async function renewedMandate({ services, run }: Course): Promise<Partial<Mandate> | undefined> {
  if (!hasMandate(run) || run.pass === 1 || run.beganAt) return undefined;
  if (run.kind === 'event')
    return mandateFor(services.cases.parts, mandatorOf(run), run.caller.confinement?.space ?? run.space);
  return services.mail.mandate({ mailboxKey: mailboxKeyOf(run), space: run.space, sender: run.sender ?? '' });
}

function budgetsOf({ defaultBudget }: Services, run: RunRecord, agent: Agent): Allowance[] {
  // A workflow that replaces a lost one goes on with the same ledger. Only a person's retry opens another.
  const own = run.budgets.find(({ ledger }) => ledger.startsWith(`${run._id}/`));
  const inherited = run.budgets.filter((budget) => budget !== own);
  const limit = run.parent ? agent.budget : { ...defaultBudget, ...agent.budget };
  return limit ? [...inherited, { ledger: own?.ledger ?? `${run._id}/${run.execution}`, limit }] : inherited;
}
