import { DELEGATION } from '../agents/agent.js';
import { hasCode } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import { SYSTEM } from '../mesh/caller.js';
import type { Mesh, MeshStore } from '../mesh/mesh.js';
import type { NodeInput, WriteRef } from '../mesh/node.js';
import { idOf, isWithin, joinPath, parentOf } from '../mesh/paths.js';
import type { ThreadContent, ThreadMessageContent } from './node-types.js';
import type { Ending, RunRecord, Tally } from './run-record.js';
import type { Entry } from './entry-log.js';

const MAX_LISTED = 100;
const MAX_ARGUMENT_CHARACTERS = 2_000;
const MAX_TEXT_CHARACTERS = 200_000;
const WITHHELD =
  'Not shown here: the run used nodes that not all readers of this thread may read. The run has the answer.';

/** The id of the message that holds a run's answer. Its sub-threads live below it. */
export function answerIdOf(run: Pick<RunRecord, '_id'>): string {
  return `${run._id}-answer`;
}

/** A question has the id of the run that it starts. */
export function runOfMessage(messageId: string): string {
  return messageId.replace(/-answer$/, '');
}

/** Keeps `Thread` and `ThreadMessage` nodes in step with runs. Every method is safe to repeat. */
export class Threads {
  constructor(private readonly store: MeshStore) {}

  /** Adds a user's message, and makes the thread if it is new. */
  async addQuestion(run: RunRecord, message: { id: string; text: string; queued: boolean }): Promise<void> {
    if (!run.thread || run.rehearsal) return;
    const mesh = this.store.as(SYSTEM);
    const correspondent = run.caller.confinement?.sender;
    const thread: ThreadContent = { createdBy: run.caller.userId, contextPath: run.contextPath, correspondent };
    const question: ThreadMessageContent = {
      role: 'user',
      type: 'ExecutedInput',
      text: message.text,
      status: message.queued ? 'Queued' : 'Submitted',
      timestamp: new Date().toISOString(),
      authorName: run.caller.userId,
      contextPath: run.contextPath,
      runId: run._id,
      correspondent,
    };
    await mesh.load(
      [
        { id: idOf(run.thread), namespace: parentOf(run.thread), name: run.title, nodeType: 'Thread', content: thread },
        messageNode(run.thread, message.id, question),
      ],
      { keepExisting: true },
    );
    await change(mesh, run.thread, [message.id], () =>
      message.queued ? {} : { status: 'StartingExecution', activeMessageId: answerIdOf(run), agentName: run.agentName },
    );
  }

  async markExecuting(run: RunRecord): Promise<void> {
    if (!run.thread || run.rehearsal) return;
    await change(this.store.as(SYSTEM), run.thread, [], () => ({ status: 'Executing' }));
  }

  /** A run that a mail's run started has a thread of its own, whose task may quote the mail. */
  async erase(run: RunRecord): Promise<void> {
    if (run.thread && !run.rehearsal) await this.store.erase([run.thread]);
  }

  async addAnswer(run: RunRecord & Tally, ending: Ending, entries: Entry[]): Promise<void> {
    if (!run.thread || run.rehearsal) return;
    const mesh = this.store.as(SYSTEM);
    const id = answerIdOf(run);
    // The thread may have gone with its home, which may be another person's by now.
    if (!(await mesh.get(run.thread))) return;
    const isShown = await this.mayShow(run, run.thread);
    const summary = isShown ? ending.summary.slice(0, MAX_TEXT_CHARACTERS) : WITHHELD;
    const wrote = isShown ? run.wrote.slice(-MAX_LISTED) : [];
    const updatedNodes = await Promise.all(wrote.map((write) => updatedNodeOf(mesh, write)));
    const answer = answerOf(run, { ...ending, summary }, isShown ? entries : []);
    await mesh.load([messageNode(run.thread, id, { ...answer, updatedNodes })]);
    for (const { id: queued } of run.closing ? run.inbox : []) {
      if (queued)
        await mesh.patch(joinPath(run.thread, queued), { content: { status: 'Submitted' } }).catch(unlessGone);
    }
    await change(mesh, run.thread, [id], (thread) => {
      const hasNextRun = thread.activeMessageId !== undefined && thread.activeMessageId !== id;
      if (hasNextRun) return { summary };
      return { summary, status: ending.status === 'cancelled' ? 'Cancelled' : 'Idle', activeMessageId: undefined };
    });
  }

  /** An answer can quote all that its run touched. Whoever lets others into their own home has chosen to show it. */
  private async mayShow({ caller, read, wrote }: RunRecord, thread: string): Promise<boolean> {
    if (caller.confinement || isWithin(thread, caller.userId)) return true;
    return this.store.mayQuote(
      thread,
      [...read, ...wrote].map(({ path }) => path),
    );
  }
}

async function change(
  mesh: Mesh,
  path: string,
  messageIds: string[],
  fields: (thread: ThreadContent) => ThreadContent,
): Promise<void> {
  await mesh
    .edit(path, (node) => {
      const thread = (node.content ?? {}) as ThreadContent;
      const messages = [...new Set([...(thread.messages ?? []), ...messageIds])];
      return { ...node, content: { ...thread, ...fields(thread), messages, lastActivityAt: new Date().toISOString() } };
    })
    .catch(unlessGone);
}

/** A thread may be deleted while its run is open, and the run must still end. */
function unlessGone(error: unknown): void {
  if (!hasCode(error, 'not_found')) throw error;
}

function messageNode(thread: string, id: string, content: ThreadMessageContent): NodeInput<unknown> {
  return {
    id,
    namespace: thread,
    name: content.role === 'user' ? 'Message' : 'Answer',
    nodeType: 'ThreadMessage',
    content,
  };
}

function answerOf(run: RunRecord, ending: Ending, entries: Entry[]): ThreadMessageContent {
  return {
    role: 'assistant',
    type: 'AgentResponse',
    text: ending.summary,
    status: ({ done: 'Completed', escalated: 'Completed', failed: 'Error', cancelled: 'Cancelled' } as const)[
      ending.status
    ],
    timestamp: new Date().toISOString(),
    runId: run._id,
    agentName: run.agent,
    modelName: run.engine,
    inputTokens: run.usage.inputTokens + run.usage.cacheReadTokens,
    outputTokens: run.usage.outputTokens,
    toolCalls: entries
      .flatMap((entry) => (entry.shown?.tool ? [toolCallOf(run, entry, entry.shown.tool)] : []))
      .slice(-MAX_LISTED),
    correspondent: run.caller.confinement?.sender,
  };
}

async function updatedNodeOf(
  mesh: Mesh,
  { path, operation, version }: WriteRef,
): Promise<JsonObject & { path: string }> {
  const node = (await mesh.version(path, version))?.node;
  const versionBefore = operation === 'create' ? undefined : version - 1;
  return { path, operation, versionBefore, versionAfter: version, nodeType: node?.nodeType, nodeName: node?.name };
}

function toolCallOf(run: RunRecord, { key, shown, moment, wrote }: Entry, name: string): JsonObject & { name: string } {
  // What a call read stays out of a shared thread, whose readers may have fewer rights than the run had.
  const isPrivate = isWithin(run.thread ?? '', run.caller.userId);
  const delegate = name === DELEGATION ? shown?.childRun : undefined;
  return {
    name,
    callId: key,
    arguments: JSON.stringify(shown?.input ?? {}).slice(0, MAX_ARGUMENT_CHARACTERS),
    result: isPrivate || wrote?.length ? shown?.text?.slice(0, MAX_ARGUMENT_CHARACTERS) : undefined,
    isSuccess: !shown?.isError,
    timestamp: new Date(moment / 1000).toISOString(),
    delegationPath: delegate && joinPath(run.thread, answerIdOf(run), delegate),
  };
}
