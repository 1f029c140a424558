import { isDeepStrictEqual } from 'node:util';
import { RUN_PAGE } from '../../agents/agent.js';
import { pointsTo } from '../../agents/index.js';
import { isRefusal, messageOf } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { cleanPath } from '../../mesh/paths.js';
import type { ToolCall } from '../../providers/model.js';
import type { HandOver, Outcome } from '../../rules/effects.js';
import type { Reply } from '../../rules/index.js';
import type { CallData } from '../../runs/entry-data.js';
import type { Entry } from '../../runs/entry-log.js';
import * as to from '../../runs/transitions.js';
import { checkArguments } from '../../tools/arguments.js';
import { partOf } from '../../tools/replies.js';
import type { Tool, ToolResult } from '../../tools/tool.js';
import { entryOfCall } from '../calls/call-entry.js';
import { startCall, type CallEntry } from '../calls/make-call.js';
import type { Course } from '../course.js';
import type { Talk } from './converse.js';

const NOT_SENT =
  'Error: the reply was not sent, since another call of this turn failed or handed over. Deal with that, then reply.';

interface PageRun extends CallData {
  outcome?: Outcome;
}

/** Makes the calls of an agent's turns, and tells the conversation their results. */
export class AgentsCalls {
  /** Those of the pages that it has run. They go out unless it words a reply of its own. */
  replies: Reply[] = [];
  private readonly pointers: string[];
  private readonly held: CallEntry[] = [];

  constructor(private readonly talk: Talk) {
    this.pointers = [...talk.setup.pointers];
  }

  /** Calls are made in order, and the delegates among them then work at the same time. Gives how they end the task. */
  async make(turnKey: string, calls: ToolCall[]): Promise<Outcome | undefined> {
    const { course, conversation } = this.talk;
    const keyOf = (call: ToolCall): string => `${turnKey}/call-${calls.indexOf(call)}`;
    const answering = calls.filter((call) => this.isReply(call) && !course.journal.peek(keyOf(call))?.reply);
    const started = new Map<ToolCall, () => Promise<CallEntry>>();
    for (const call of calls) if (!answering.includes(call)) started.set(call, await this.start(keyOf(call), call));
    const entries = new Map<ToolCall, Entry<PageRun>>();
    for (const [call, finish] of started) entries.set(call, await finish());

    const hasFailed = [...entries.values()].some(({ shown, data }) => shown?.isError || data.outcome?.handOver);
    const own: Reply[] = [];
    for (const call of answering) {
      const worded = await this.word(keyOf(call), call, hasFailed);
      if (typeof worded === 'string') own.push({ key: keyOf(call), text: worded });
      else entries.set(call, worded);
    }
    conversation.results = calls.map((call) => {
      const { text = 'The reply is on its way.', isError = false } = entries.get(call)?.shown ?? {};
      return { callId: call.id, text, isError };
    });

    let handOver: HandOver | undefined;
    for (const entry of entries.values()) {
      const { pointers = [], held, outcome, reply, handOver: reason } = entry.data;
      this.pointers.push(...pointers);
      if (held) this.held.push(entry);
      this.replies.push(...(outcome?.replies ?? []));
      if (reply) own.push({ key: entry.key, text: reply });
      if (!course.isOverruled(entry))
        handOver ??= outcome?.handOver ?? (reason === undefined ? undefined : { key: entry.key, reason });
    }
    if (own.length > 0) this.replies = own;
    // An acknowledgement that went with a hand-over does not end the work that a person has asked to go on.
    const isAnswered = own.length > 0 && ![...entries.values()].some(({ data }) => data.handOver !== undefined);
    return handOver || isAnswered ? { replies: this.replies, handOver } : undefined;
  }

  private isReply({ name }: ToolCall): boolean {
    return name === 'Reply' && this.offers(name);
  }

  private offers(name: string): boolean {
    return this.talk.setup.tools.some((offer) => offer.name === name);
  }

  private async start(key: string, call: ToolCall): Promise<() => Promise<CallEntry>> {
    const { course, setup } = this.talk;
    const terms = { powers: setup.powers, offers: setup.tools };
    await bindBySeals(course);
    if (call.name === RUN_PAGE && this.offers(RUN_PAGE)) {
      const entry = await this.runPage(key, call);
      return () => Promise.resolve(entry);
    }
    const pages = call.name === 'Expect' && isObject(call.input) ? [call.input.then, call.input.otherwise] : [];
    const foreign = pages.find((page) => typeof page === 'string' && !this.mayRun(cleanPath(page)));
    if (typeof foreign === 'string') {
      const entry = await this.store(key, call, notPointedTo(foreign));
      return () => Promise.resolve(entry);
    }
    const held = this.held.find(({ shown }) => shown?.tool === call.name && isDeepStrictEqual(shown.input, call.input));
    if (!held) return startCall(course, key, call, terms);
    this.held.splice(this.held.indexOf(held), 1);
    return startCall(course, key, call, { ...terms, needsAnswer: true, releases: held.key });
  }

  /** The text of a reply, or the entry that refuses it. The run stores all its replies as one, at its end. */
  private async word(key: string, call: ToolCall, hasFailed: boolean): Promise<string | CallEntry> {
    const { body, fault } = this.checked<{ body: string }>(call);
    return body === undefined || hasFailed ? this.store(key, call, { text: fault ?? NOT_SENT, isError: true }) : body;
  }

  private async runPage(key: string, call: ToolCall): Promise<CallEntry> {
    const { course, task } = this.talk;
    const { path: given, words, fault } = this.checked<{ path: string; words?: string }>(call);
    if (given === undefined || course.journal.has(key))
      return this.store(key, call, { text: fault ?? '', isError: true });
    const path = cleanPath(given);
    if (!this.mayRun(path)) return this.store(key, call, notPointedTo(path));
    course.pagesRun.set(key, path);
    try {
      const { facts, isGuarded, ...outcome } = await task.runPage(key, path, words);
      const reply = outcome.replies.map(({ text }) => text).join('\n\n') || undefined;
      const text = JSON.stringify({
        facts,
        reply,
        handedOver: outcome.handOver && (isGuarded || outcome.handOver.reason),
      });
      return await this.store(key, call, partOf(text), outcome);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return this.store(key, call, { text: `Error: ${error.message}`, isError: true });
    }
  }

  /** A page that only other steps load may rely on their checks. */
  private mayRun(path: string): boolean {
    return !this.talk.course.run.caller.confinement || this.pointers.some((pointer) => pointsTo(pointer, path));
  }

  private checked<Input>(call: ToolCall): Partial<Input> & { fault?: string } {
    try {
      return checkArguments(this.toolOf(call), call.input, call.name) as Partial<Input>;
    } catch (error) {
      return { fault: `Error: ${messageOf(error)}` } as Partial<Input> & { fault: string };
    }
  }

  private store(key: string, call: ToolCall, result: ToolResult, outcome?: Outcome): Promise<Entry<PageRun>> {
    const { course, setup } = this.talk;
    const entry = entryOfCall({ call, terms: { powers: setup.powers }, tool: this.toolOf(call) }, result);
    return course.enter(key, { label: call.name, pace: 'quick' }, () =>
      Promise.resolve({ ...entry, data: { outcome } }),
    );
  }

  private toolOf({ name }: ToolCall): Tool {
    return this.talk.course.services.catalogue.find(name, 'agent') as Tool;
  }
}

/** Stored only now, since a run without an agent has nobody to bind. */
async function bindBySeals(course: Course): Promise<void> {
  const { run, sealed } = course;
  const known = run.caller.confinement?.sealed ?? [];
  const news = sealed.filter((own) => !known.some((other) => isDeepStrictEqual(own, other)));
  if (run.caller.confinement && news.length > 0) await course.change(to.seal(run, [...known, ...news]));
}

function notPointedTo(path: string): ToolResult {
  return {
    text: `Error: your instructions do not point to ${path}, so you may not run it.`,
    isError: true,
    refused: true,
  };
}
