import type { Mesh } from '../mesh/mesh.js';
import type { ToolCall } from '../providers/model.js';
import type { RunRecord } from '../runs/record.js';
import { stepId, type StoredStep } from '../runs/step-log.js';
import { callTool } from '../tools/call-tool.js';
import { WriteGate } from '../tools/guarded-writes.js';
import type { CallingRun, Tool, ToolContext, ToolResult } from '../tools/tool.js';
import { judgeCall, writesNodes, type Proposal, type Request } from './approval.js';
import { loadCall, outcomeOf, storeResult, type CallAtHand } from './call-at-hand.js';
import type { Preview } from './foresee.js';
import { keepAttachments } from './keep-attachments.js';
import { checkReply } from './loose-ends.js';
import { recordedCall } from './recording.js';
import type { Services } from './services.js';
import { amend, end, openSession } from './session.js';
import type { Setup } from './step-data.js';
import type { CallOutcome, CallRef } from './wire.js';

interface Attempt extends Omit<Proposal, 'preview'> {
  signal?: AbortSignal;
  /** It was made before, up to a write that had no approval. */
  wasStopped?: boolean;
}

/** Prepares, approves, executes and stores one tool call. A call that has a stored result is not made again. */
export async function makeCall(
  services: Services,
  run: RunRecord,
  ref: CallRef,
  signal?: AbortSignal,
): Promise<CallOutcome> {
  const at = await loadCall(services, run, ref);
  const { call, key, setup } = at;
  if (at.stored) return outcomeOf(run, at.stored);

  const tool = toolFor(services, setup, call);
  if (!tool) return storeResult(services, at, lacking(services, setup, call));
  // What this call starts inherits the agent's approval rules along with the run's own.
  if (setup.approve.length > run.approve.length) await amend(services, run, { approve: setup.approve });

  const recorded = await recordedCall(services, run, key, call);
  return judgeAndMake(services, at, { tool, recorded, writes: writesNodes(tool), signal });
}

async function judgeAndMake(services: Services, at: CallAtHand, attempt: Attempt): Promise<CallOutcome> {
  const { run, key, call } = at;
  const { tool, recorded, signal } = attempt;
  const verdict = await judgeCall(services, at, { ...attempt, preview: previewOf(services, at, attempt) });
  if ('refusal' in verdict) return storeResult(services, at, verdict.refusal);
  if ('request' in verdict) return askPerson(services, at, verdict.request);

  if (run.rehearsal && tool.effect.startsWith('outside')) return fromRecord(services, at, recorded);
  if (tool.effect === 'outside' && !(await markStarted(services, at)))
    return storeResult(services, at, unknownOutcome(tool, run));

  const { clearance } = verdict;
  const gate = clearance && new WriteGate(clearance);
  const session = openSession(services.store, run, { operationKey: stepId(run, key), ...gate?.options });
  const result = await callTool(tool, call.input, contextFor(services, at, session.mesh, signal, { clearance }));
  if (gate?.stopped) {
    // The mesh has changed since the preview, or the tool writes although it says that it only reads.
    const mayRepeat = !attempt.wasStopped && !tool.effect.startsWith('outside');
    if (mayRepeat) return judgeAndMake(services, at, { ...attempt, writes: true, wasStopped: true });
    return storeResult(services, at, unapprovedWrite(tool, gate.stopped), session);
  }
  await keepAttachments(services.store, at, session.wrote);
  if (result.awaitRun) return { next: 'await-child', child: { runId: result.awaitRun, execution: 1 } };
  // A rehearsal stores no reply, so only the record knows that this one was past a cap.
  if (result.reply && recorded?.refused) return fromRecord(services, at, recorded);
  const wording = result.reply && recorded?.reply ? { text: recorded.shown?.text ?? result.text } : {};
  return storeResult(services, at, { ...result, ...wording }, session);
}

function toolFor({ catalogue, outside }: Services, { tools, scope }: Setup, call: ToolCall): Tool | undefined {
  const offer = tools.find(({ name }) => name === call.name);
  return offer && (catalogue.find(offer.name, 'agent') ?? outside.tool(scope, offer));
}

function lacking({ catalogue }: Services, { tools }: Setup, call: ToolCall): ToolResult {
  const exists = catalogue.find(call.name, 'agent') !== undefined || call.name.includes('__');
  const text = `Error: you have no tool '${call.name}'. You have ${tools.map(({ name }) => name).join(', ')}.`;
  return { text, isError: true, refused: exists };
}

function contextFor(
  services: Services,
  { run, key, transcript }: CallAtHand,
  mesh: Mesh,
  signal: AbortSignal | undefined,
  terms: Partial<CallingRun>,
): ToolContext {
  const { mailbox, email, thread } = run;
  const callKey = stepId(run, key);
  return {
    mesh,
    surface: 'agent',
    baseUrl: services.baseUrl,
    contextPath: run.contextPath,
    signal,
    run: {
      id: run._id,
      callKey,
      isRehearsal: run.rehearsal !== undefined,
      mail:
        mailbox && email && thread
          ? { mailbox, email, thread, pass: run.pass, checkReply: () => checkReply(services, run, transcript) }
          : undefined,
      startAfterImport: (skill, paths) => services.starter.startAfterImport(run._id, callKey, skill, paths),
      ...terms,
    },
  };
}

/** It has the call's operation key, and so takes up whatever an earlier attempt has written. */
function previewOf(services: Services, at: CallAtHand, { tool, signal }: Attempt): Preview {
  const trial = { isRehearsal: true, isPreview: true, startAfterImport: () => Promise.resolve() };
  return async (options) => {
    const operationKey = stepId(at.run, at.key);
    const { mesh } = openSession(services.store, at.run, { ...options, operationKey, dryRun: true });
    await callTool(tool, at.call.input, contextFor(services, at, mesh, signal, trial));
  };
}

async function askPerson(services: Services, { run, call }: CallAtHand, request: Request): Promise<CallOutcome> {
  const { step, reason, quoted } = request;
  if (run.rehearsal)
    return end(services, run, { status: 'escalated', summary: `It would wait for a person. ${reason}` });
  const input = JSON.stringify(call.input ?? {});
  await services.lifecycle.pause(run, { step, tool: call.name, input, reason }, quoted);
  return { next: 'wait' };
}

async function fromRecord(services: Services, at: CallAtHand, recorded?: StoredStep): Promise<CallOutcome> {
  if (recorded?.shown)
    return storeResult(services, at, { text: recorded.shown.text ?? '', isError: recorded.shown.isError });
  const summary = `Not comparable: it would call ${at.call.name} in a way that has no recorded answer.`;
  return end(services, at.run, { status: 'failed', summary });
}

/** Leaves a mark before an outside call. False if an earlier attempt left one, and so may have made the call. */
async function markStarted({ steps }: Services, { run, key, turn }: CallAtHand): Promise<boolean> {
  const attempt = crypto.randomUUID();
  return (await steps.add(run, { key: `${key}/started`, turn, data: attempt })).data === attempt;
}

function unknownOutcome({ name }: Tool, { failure }: RunRecord): ToolResult {
  const summary = `The call to ${name} was interrupted, and may or may not have taken effect. Check the other system.${failure ? ` ${failure}` : ''}`;
  return { text: `Error: ${summary}`, isError: true, ends: { status: 'escalated', summary } };
}

function unapprovedWrite({ name }: Tool, write: string): ToolResult {
  const summary = `${name} was stopped, since it was about to ${write}. That needs approval, and could not be shown beforehand. Check what the call has done so far, and make this change yourself if it is right.`;
  return { text: `Error: ${summary}`, isError: true, ends: { status: 'escalated', summary } };
}
