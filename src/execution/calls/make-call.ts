import { DELEGATION, type Scope } from '../../agents/agent.js';
import type { Alongside, Mesh, SessionOptions } from '../../mesh/mesh.js';
import { READ_FROM_SCAN } from '../../mesh/file-reading/scanned-text.js';
import type { ToolCall, ToolOffer } from '../../providers/model.js';
import type { Origins } from '../../rules/effects.js';
import { hasMandate, isUnderReview, type RunRecord } from '../../runs/run-record.js';
import type { CallData } from '../../runs/entry-data.js';
import { entryId, type Entry } from '../../runs/entry-log.js';
import * as to from '../../runs/transitions.js';
import { callTool, offerOf } from '../../tools/call-tool.js';
import { WriteGate, type Clearance } from '../../tools/guarded-writes.js';
import type { CallingRun, Tool, ToolContext, ToolResult } from '../../tools/tool.js';
import { judgeAfterMail } from '../after-mail/ask-user.js';
import type { Powers } from '../begin.js';
import { caseActs } from '../cases/acts.js';
import { openCase } from '../cases/case-facts.js';
import type { Course, Performed } from '../course.js';
import { keepAttachments } from '../mail/keep-attachments.js';
import { doneBefore, keepingPaths } from '../mail/redo.js';
import { tracesOf, type Session } from '../session.js';
import { heedMailbox, reviewScan } from '../under-review.js';
import type { World } from '../worlds/world.js';
import { judgeCall, writesNodes, type Proposal } from './approval.js';
import { planOf } from './call-label.js';
import { entryOfCall } from './call-entry.js';
import { delegate } from './delegate.js';
import type { Preview } from './foresee.js';

export type CallEntry = Entry<CallData>;

export interface Terms {
  powers: Powers;
  /** The tools that an agent was offered. A step has those of `powers`, and any outside tool that the run may call. */
  offers?: ToolOffer[];
  /** A page's step makes the call, and no model. */
  isStep?: boolean;
  /** A `send` step, in which the page's author may have written an address out. */
  mayNameAddresses?: boolean;
  origins?: Origins;
  /** The run cannot go on without its answer, so it cannot be held until the run is confirmed. */
  needsAnswer?: boolean;
  /** The key of the held call that it makes. */
  releases?: string;
}

export interface CallAtHand {
  key: string;
  call: Pick<ToolCall, 'name' | 'input'>;
  tool: Tool;
  terms: Terms;
  /** The same call, in the run that is rehearsed or in an earlier pass. */
  recorded?: CallEntry;
}

const HELD = 'This call is made once a person has confirmed the run, so its answer is not known yet.';
const TO_INSIST = 'Go on without it. Only if you cannot, make the same call again: the run then waits for that person.';

/** Makes a call, unless it has a stored result. A delegate is only started: what this gives waits for its answer. */
export async function startCall(
  course: Course,
  key: string,
  call: CallAtHand['call'],
  terms: Terms,
): Promise<() => Promise<CallEntry>> {
  const plan = planOf(course.services.catalogue, call, terms);
  const perform = (): Promise<Performed<CallData>> => makeCall(course, key, call, terms);
  if (call.name === DELEGATION) return delegate(course, key, plan, perform);
  // Asked first, since what the page's steps have just looked up is still at hand.
  const mayOpenCase = call.name === 'Create' && (await course.glance().caseTypes()).length > 0;
  const entry = await course.enter(key, plan, perform);
  if (quotesScan(entry.shown?.text)) await reviewScan(course);
  if (mayOpenCase) await openCase(course, entry);
  await keepAttachments(course, entry);
  return () => Promise.resolve(entry);
}

async function makeCall(
  course: Course,
  key: string,
  call: CallAtHand['call'],
  terms: Terms,
): Promise<Performed<CallData>> {
  const { run, world } = course;
  const tool = await toolFor(course, call.name, terms);
  if (!tool) return entryOfCall({ call, terms }, lacking(course, call.name, terms));
  const at = { key, call, tool, terms, recorded: world.recording.call(key, call) };
  const done = doneBefore(course, at);
  if (done) return done;
  // What this call starts inherits the agent's approval rules along with the run's own.
  if (terms.powers.approve.length > run.approve.length) await course.change(to.widenApproval(terms.powers.approve));

  if (leavesTheMesh(tool)) await heedMailbox(course);
  const mustWait = leavesTheMesh(tool) && isUnderReview(run);
  if (mustWait && hasMandate(run) && !terms.needsAnswer) {
    const entry = entryOfCall(at, { text: terms.isStep ? HELD : `${HELD} ${TO_INSIST}` });
    return { ...entry, data: { held: offerOf(tool), isStep: terms.isStep }, acts: true };
  }
  return judgeAndMake(course, at, { writes: writesNodes(tool), mustWait });
}

/** Once made, such a call cannot be taken back, or starts work that no review covers. */
function leavesTheMesh({ effect, writesLater, name }: Tool): boolean {
  return effect === 'outside' || writesLater === true || name === 'StartRun';
}

async function judgeAndMake(
  course: Course,
  at: CallAtHand,
  attempt: Omit<Proposal, 'preview'> & { wasStopped?: boolean },
): Promise<Performed<CallData>> {
  const { tool } = at;
  const proposal = { ...attempt, preview: previewOf(course, at) };
  const users = await judgeAfterMail(course, at, proposal);
  if ('refusal' in users) return entryOfCall(at, users.refusal);
  const verdict = await judgeCall(course, at, proposal);
  if ('refusal' in verdict) return entryOfCall(at, verdict.refusal);
  const instead = await course.world.insteadOf(course, at);
  if (instead) return instead;

  const clearance = users.clearance ? { ...users.clearance, also: verdict.clearance } : verdict.clearance;
  const gate = clearance && new WriteGate(clearance);
  const entry = await execute(course, at, { ...gate?.options }, clearance);
  if (!gate?.stopped) return entry;
  // The mesh has changed since the preview, or the tool writes although it says that it only reads.
  const mayRepeat = !attempt.wasStopped && !tool.effect.startsWith('outside');
  if (mayRepeat) return judgeAndMake(course, at, { ...attempt, writes: true, wasStopped: true });
  const reason = `${tool.name} was stopped, since it was about to ${gate.stopped}. That needs approval, and could not be shown beforehand. Check what the call has done so far, and make this change yourself if it is right.`;
  return { ...entry, ...entryOfCall(at, { text: `Error: ${reason}`, isError: true, handOver: reason }) };
}

/** A tool that makes one commit has its entry stored in that. Any other is safe to repeat by its operation key. */
async function execute(
  course: Course,
  at: CallAtHand,
  options: SessionOptions,
  clearance?: Clearance,
): Promise<Performed<CallData>> {
  const { key, tool, call } = at;
  const { resultOf } = tool;
  let stored: (() => CallEntry) | undefined;
  const alongside: Alongside = async ([change], transaction) => {
    if (!change || !resultOf) return;
    const { path, version, operation, before } = change;
    const { read, unchecked } = session;
    const traces = {
      read,
      wrote: [{ path, version, operation }],
      unchecked: before?.unchecked ? [...unchecked, path] : unchecked,
    };
    stored = await course.saveIn(transaction, { key, ...entryOfCall(at, resultOf(change)), ...traces });
  };
  const isOneCommit = resultOf && !course.world.view && !course.run.begunCalls?.some((begun) => begun.key === key);
  const session = sessionFor(course, at, {
    ...options,
    ...(isOneCommit ? { alongside } : { operationKey: entryId(course.run, key) }),
  });
  const result = await callTool(tool, call.input, contextFor(course, at, session.mesh, { clearance }));
  if (stored && !result.isError) return stored();
  // Whose a run is can be changed at any time, and so is nothing to review.
  const reachesOut = result.act !== undefined && !result.act.assignment;
  const acts = tool.effect === 'outside' || result.startedRun !== undefined || reachesOut;
  return { ...entryOfCall(at, result), ...tracesOf(session), acts: acts || undefined };
}

/** It has the call's operation key, and so takes up whatever an earlier attempt has written. */
function previewOf(course: Course, at: CallAtHand): Preview {
  const trial = { isRehearsal: true, isPreview: true, startAfterImport: () => Promise.resolve() };
  return async (options) => {
    const { mesh } = sessionFor(course, at, { ...options, operationKey: entryId(course.run, at.key), dryRun: true });
    await callTool(at.tool, at.call.input, contextFor(course, at, mesh, trial));
  };
}

function sessionFor(course: Course, at: CallAtHand, options: SessionOptions): Session {
  const own = { ...options, isStep: at.terms.isStep };
  return keepingPaths(course, at, own) ?? course.session(own);
}

async function toolFor(course: Course, name: string, { powers, offers }: Terms): Promise<Tool | undefined> {
  const { catalogue, outside } = course.services;
  const own = catalogue.find(name, 'agent');
  if (own) return (offers?.map((offer) => offer.name) ?? powers.tools).includes(name) ? own : undefined;
  const isAllowed = offers?.some((offer) => offer.name === name) ?? mayCall(course.run, name);
  const operation =
    isAllowed && (await course.services.outsideServices.tools(powers.scope)).tools.find((tool) => tool.name === name);
  if (operation) return operation;
  const offer = (offers ?? (await outsideOffers(course, powers.scope, name)).offers).find(
    (known) => known.name === name,
  );
  return offer && outside.tool(powers.scope, offer);
}

/** Those that the run may call. */
export async function outsideOffers(course: Course, scope: Scope, wanted?: string): ReturnType<World['outsideOffers']> {
  const { outsideTools, kind } = course.run;
  if (outsideTools?.length === 0 || kind === 'afterImport') return { offers: [], warnings: [] };
  const { offers, warnings } = await course.world.outsideOffers(course, scope, wanted);
  return { offers: offers.filter(({ name }) => mayCall(course.run, name)), warnings };
}

function mayCall({ outsideTools, kind }: RunRecord, name: string): boolean {
  return kind !== 'afterImport' && (outsideTools?.includes(name) ?? true);
}

function lacking({ services }: Course, name: string, { powers, offers }: Terms): ToolResult {
  const exists = services.catalogue.find(name, 'agent') !== undefined || name.includes('__');
  const names = offers?.map((offer) => offer.name) ?? powers.tools;
  return { text: `Error: you have no tool '${name}'. You have ${names.join(', ')}.`, isError: true, refused: exists };
}

function contextFor(course: Course, at: CallAtHand, mesh: Mesh, more: Partial<CallingRun>): ToolContext {
  const { key, terms } = at;
  const { services, run, signal, world } = course;
  const { mailbox, email, thread } = run;
  const callKey = entryId(run, key);
  return {
    ...{ mesh, surface: 'agent', baseUrl: services.baseUrl, contextPath: run.contextPath, signal },
    run: {
      id: run._id,
      callKey,
      isRehearsal: world.view !== undefined,
      followsRules: run.caller.confinement !== undefined && !terms.isStep,
      mail: mailbox && email && thread ? { mailbox, email, thread, pass: run.pass } : undefined,
      cases: caseActs({ course, at, mesh, isTrial: world.view !== undefined || more.isPreview === true }),
      startAfterImport: (skill, paths) =>
        services.starter.startAfterImport(run._id, callKey, skill, paths, course.mailRead),
      ...more,
    },
  };
}

/** A file's text says so at its start, and a passage in a field. */
function quotesScan(text = ''): boolean {
  return text.startsWith(READ_FROM_SCAN) || text.includes('"isScanned":true');
}
