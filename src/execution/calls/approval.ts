import { DELEGATION, type ApprovalRule } from '../../agents/agent.js';
import { MeshflowError } from '../../common/errors.js';
import type { Operation } from '../../mesh/node.js';
import { dateOf } from '../../mesh/storage/clock.js';
import type { RunRecord } from '../../runs/run-record.js';
import { redoOf } from '../../runs/redo.js';
import { entryId } from '../../runs/entry-log.js';
import { approversOf, type Clearance, type WriteRule, type WriteRules } from '../../tools/guarded-writes.js';
import type { Tool, ToolResult } from '../../tools/tool.js';
import type { Course } from '../course.js';
import type { Services } from '../services.js';
import { decisionOn, decisionsOn, nameOf, questionOf, type Approval } from './decisions.js';
import { firstRunOf, standingOf } from './doubt.js';
import { foresee, type Preview } from './foresee.js';
import type { CallAtHand } from './make-call.js';

/** A rule on one of these tools guards that kind of write, whatever makes it. */
const GUARDED_OPERATIONS = new Map<string, Operation>([
  ['Create', 'create'],
  ['Update', 'update'],
  ['Patch', 'update'],
  ['EditContent', 'update'],
  ['Delete', 'delete'],
]);
export const CALL_AS_SUCH = 'call';

const UNCONFIRMED =
  'Nobody has confirmed this run yet, and it cannot go on without the answer of a call that cannot be taken back.';

export interface Proposal {
  /** The call may write nodes, and can be tried without harm. */
  writes: boolean;
  preview: Preview;
  /** It would leave the mesh while the run is under review. */
  mustWait?: boolean;
}

/** Without a clearance, the call's writes are not held to any rule. */
export type Ruling = { clearance?: Clearance } | { refusal: ToolResult };

function isAbout(rule: ApprovalRule, { name, mcpName }: Tool): boolean {
  return [name, mcpName].some((known) => known?.toLowerCase() === rule.tool.toLowerCase());
}

/** A misspelt rule would guard nothing, so the run does not begin. An outside server's tools come and go. */
export function checkRules({ catalogue }: Services, rules: ApprovalRule[]): void {
  const idle = rules.find((rule) => !rule.tool.includes('__') && !catalogue.all().some((tool) => isAbout(rule, tool)));
  if (!idle) return;
  throw new MeshflowError(
    'misconfigured',
    `An approval rule names the tool '${idle.tool}', which does not exist. Correct \`approve\` on the agent or the mailbox.`,
  );
}

export function writesNodes({ effect }: Tool): boolean {
  return effect === 'write' || effect === 'slow';
}

/** Whether the call may be made, and what it may then write. If a person must be asked first, it does not return. */
export async function judgeCall(course: Course, at: CallAtHand, proposal: Proposal): Promise<Ruling> {
  const { services, run, world } = course;
  const { tool, call } = at;
  const { approve } = at.terms.powers;
  const { writes, preview, mustWait } = proposal;
  const step = entryId(run, at.key);
  const standing = await standingOf(services, run);
  if (standing.refusal !== undefined) {
    return { refusal: { text: `Error: ${standing.refusal}`, isError: true, handOver: standing.refusal } };
  }

  const decisions = decisionsOn(run, step);
  const whole = decisions.find(({ approved }) => !approved) ?? decisionOn(run, step) ?? world.decisionOn(at);
  if (whole?.approved) return {};
  if (whole) return rejection(whole, at);

  const rules = await writeRulesFor(services, run, approve, tool);
  const foreseen = writes && rules.rules.length > 0 ? await foresee(course.session().mesh, rules, preview) : undefined;
  const approved = decisions.flatMap((decision) => questionOf(decision).writes ?? []);
  const naming = approve.filter((rule) => isAbout(rule, tool) && !canJudge(rule, tool));
  const isNamed = naming.length > 0;
  const due = foreseen?.digest ?? ((isNamed || mustWait) && approved.length === 0 ? CALL_AS_SUCH : undefined);
  const asked = due && !approved.includes(due) ? due : undefined;
  // A delegation does nothing itself, and the delegate is held where its parent would be.
  const doubt = (writes || tool.effect !== 'read') && tool.name !== DELEGATION ? standing.open : undefined;
  if (asked || doubt) {
    const again = approved.length > 0 ? ' again, since it would not write what was approved' : '';
    const byRule = [`${tool.name} needs approval${again}.`, foreseen?.digest && foreseen.account].filter(Boolean);
    const reason = [
      doubt?.reason,
      asked && redoOf(run)?.overtaken,
      asked && mustWait && UNCONFIRMED,
      asked ? byRule.join(' ') : `The call that waits is ${tool.name}.`,
    ];
    const name = nameOf({ step, writes: asked, sender: doubt?.sender });
    const by = asked ? [...approversOf(naming), ...(foreseen?.by ?? [])] : [];
    const pending = {
      step: name,
      tool: call.name,
      input: JSON.stringify(call.input ?? {}),
      ...(by.length > 0 && { by }),
    };
    return world.askPerson(course, { ...pending, reason: reason.filter(Boolean).join('\n\n') }, foreseen?.quoted ?? []);
  }

  // A tool that says it only reads is held to that. One that reaches outside cannot be tried, so it is approved whole.
  if (standing.open) return { clearance: { ...rules, rules: [{}], keys: [], unforeseen: [] } };
  if (rules.rules.length === 0 || (isNamed && tool.effect.startsWith('outside'))) return {};
  return { clearance: foreseen?.clearance ?? { ...rules, keys: [], unforeseen: [] } };
}

export function rejection({ by, note }: Approval, { terms }: CallAtHand): Ruling {
  const text = `Error: ${by} rejected this call${note ? `: ${note}` : '.'}${terms.isStep ? '' : '\nDo not try it another way.'}`;
  return { refusal: { text, isError: true } };
}

/** Where there is no node to judge a condition on, asking is the safe side. */
function canJudge({ when }: ApprovalRule, tool: Tool): boolean {
  return Boolean(when) && writesNodes(tool) && !tool.writesLater;
}

async function writeRulesFor(
  services: Services,
  run: RunRecord,
  approve: ApprovalRule[],
  tool: Tool,
): Promise<WriteRules> {
  const rules = approve.flatMap((rule): WriteRule[] => {
    const named = services.catalogue.all().find((known) => isAbout(rule, known));
    const on = GUARDED_OPERATIONS.get(named?.name ?? '');
    if (on) return [{ on, when: rule.when, by: rule.by }];
    return isAbout(rule, tool) && canJudge(rule, tool) ? [{ when: rule.when, by: rule.by }] : [];
  });
  const { beganAt, order } = rules.length > 0 ? await firstRunOf(services, run) : run;
  return { rules, author: run.caller.userId, since: dateOf(beganAt ?? order).toISOString() };
}
