import { buffer } from 'node:stream/consumers';
import { MeshflowError } from '../../common/errors.js';
import {
  engineOf,
  filesSeenIn,
  type Models,
  type Turn,
  type TurnRequest,
  type Unusable,
} from '../../providers/model.js';
import type { AgentTask, Outcome } from '../../rules/effects.js';
import type { Prompt } from '../../runs/prompts.js';
import type { Entry } from '../../runs/entry-log.js';
import * as to from '../../runs/transitions.js';
import { Stop, type Course } from '../course.js';
import { endingFor } from '../ending.js';
import { askModel } from '../model/ask-model.js';
import type { Matter } from '../page-effects.js';
import { fingerprintOf } from '../recording.js';
import { AgentsCalls } from './agents-calls.js';
import { compactIfDue } from './compaction.js';
import { Conversation, pathsOfFiles, type PathedAttachment } from './conversation.js';
import { setUp, type Setup } from './set-up.js';

/** Enough for nearly every turn. One that is cut off is asked again with the engine's own limit. */
const USUAL_OUTPUT_TOKENS = 16_000;
const MAX_PAUSES = 5;

export interface TurnData {
  answer: Turn | Unusable;
  /** How much of the inbox the agent had been told, this turn included. */
  heard: number;
  /** The user text that came just before this turn. */
  prompt?: string;
}

/** One agent at one task. The keys of its entries begin with `prefix`. */
export interface Talk {
  course: Course;
  prefix: string;
  matter: Matter;
  task: AgentTask;
  models: Models;
  setup: Setup & Prompt;
  conversation: Conversation;
}

/** The agent's loop: it takes turns and its calls are made, until it answers, hands over or has finished. */
export async function converse(course: Course, prefix: string, matter: Matter, task: AgentTask): Promise<Outcome> {
  const { models } = course;
  if (!models) {
    const reason = task.task ?? `${task.page.path} has no steps, and only a language model can follow its prose.`;
    return { replies: [], handOver: { key: `${prefix}agent`, reason } };
  }
  const setup = await setUp(course, prefix, matter, task);
  const conversation = new Conversation(setup, attachmentsOf(course, matter));
  const talk = { course, prefix, matter, task, models, setup, conversation };
  const calls = new AgentsCalls(talk);

  for (let turn = 1, counted = 0; ; turn++) {
    const key = `${prefix}turn-${turn - 1}`;
    if (counted >= setup.maxTurns && !course.journal.has(key)) {
      const summary = `The run reached its limit of ${setup.maxTurns} model turns. Retry to go on, or raise the agent's maxTurns.`;
      throw new Stop({ status: 'failed', summary });
    }
    await compactIfDue(talk, turn - 1);
    const entry = await takeTurn(talk, key, turn);
    if (!course.isOverruled(entry)) counted++;
    const failedBefore = conversation.failure !== undefined;
    conversation.add(entry.data);

    const { answer } = entry.data;
    const hasNext = course.journal.has(`${prefix}turn-${turn}`);
    if (answer.outcome === 'calls') {
      const outcome = await calls.make(key, answer.calls);
      if (outcome) return { ...outcome, remark: answer.text || undefined };
    } else if (answer.outcome === 'finished') {
      if (!hasNext && (await hasHeardAll(talk))) return { replies: calls.replies, remark: answer.text };
    } else if (!hasNext && !course.isOverruled(entry)) giveUpIfStuck(conversation, answer, failedBefore);
  }
}

function takeTurn(
  { course, models, matter, setup, conversation }: Talk,
  key: string,
  turn: number,
): Promise<Entry<TurnData>> {
  const { system, tools, powers } = setup;
  let asked: { request: TurnRequest; prompt?: string; heard: number } | undefined;
  // Messages may arrive until the very moment of asking.
  const ask = (): NonNullable<typeof asked> => {
    const inbox = course.world.inbox(course, key);
    const prompt = conversation.promptFor(inbox);
    const request = {
      tier: powers.tier,
      modelId: course.run.modelId,
      system,
      tools,
      messages: conversation.with(prompt),
    };
    return { request, prompt, heard: inbox.length };
  };

  return askModel<TurnData>(course, {
    ...{ key, models, isLive: true, label: `Decide what to do (turn ${turn})` },
    outputTokens: conversation.failure?.cause === 'cut_off' ? undefined : USUAL_OUTPUT_TOKENS,
    request: () => (asked = ask()).request,
    fingerprint: () => fingerprintOf((asked ?? ask()).request, engineOf(models, powers.tier)),
    // Signed thinking belongs to the conversation it was written in.
    reuse: ({ data }) => ({ data: { ...data, answer: { ...data.answer, native: undefined } as Turn } }),
    toEntry(answer, { messages }) {
      const { prompt, heard = 0 } = asked ?? {};
      const said = answer.outcome === 'unusable' ? { text: answer.reason, isError: true } : { text: answer.text };
      const isFirst = answer.outcome !== 'unusable' && messages.length === 1 && matter.post.thread.length > 0;
      const seen = isFirst ? filesSeenIn(answer, messages) : undefined;
      const shown = { kind: 'model', label: `Turn ${turn}`, input: prompt, ...said } as const;
      return { shown, data: { answer, prompt, heard }, filesRead: pathsOfFiles(seen) };
    },
  });
}

/** A chat's inbox is closed only if nothing is left in it. */
async function hasHeardAll({ course, matter, conversation }: Talk): Promise<boolean> {
  return !matter.isChat || course.change(to.closeInbox(conversation.heard));
}

function giveUpIfStuck(conversation: Conversation, answer: Turn | Unusable, failedBefore: boolean): void {
  if (answer.outcome !== 'unusable') {
    if (conversation.pauses > MAX_PAUSES)
      throw new Stop({ status: 'failed', summary: 'The model keeps pausing its turn. Retry the run.' });
    return;
  }
  const canMend = answer.again || (answer.cause === 'context_full' && conversation.last !== undefined);
  if (!canMend || failedBefore) throw new Stop(endingFor(answer));
}

function attachmentsOf(course: Course, { post }: Matter): PathedAttachment[] {
  return post.thread.flatMap((mail) =>
    (mail.attachments ?? []).map(({ name, mediaType, size, path }) => ({
      ...{ name, mediaType, size, path },
      async read() {
        const file = await course.session().mesh.file(mail.path, path.slice(`${mail.path}/content/`.length));
        if (!file) throw new MeshflowError('not_found', `The attachment ${path} is gone.`);
        return buffer(file.open());
      },
    })),
  );
}
