import { buffer } from 'node:stream/consumers';
import { MeshflowError } from '../common/errors.js';
import type { Mesh } from '../mesh/mesh.js';
import type { Attachment, CallResult, Message, ThreadMail, Turn } from '../providers/model.js';
import type { RunRecord } from '../runs/record.js';
import type { Transcript } from './step-data.js';

const NOT_RUN = 'Error: this call was not run.';

export interface Conversation {
  /** All before the next user message. */
  messages: Message[];
  /** What the next user message owes to the last turn. */
  results: CallResult[];
  /** How much of the inbox the messages hold. */
  heard: number;
  last?: Turn;
}

/** Rebuilds the conversation before a turn from the stored steps. It only ever grows at its end. */
export function conversationBefore(turn: number, run: RunRecord, transcript: Transcript, mesh: Mesh): Conversation {
  const first = run.compactedAt ?? 0;
  const compaction = transcript.compaction(first)?.data;
  const summary = compaction?.answer.outcome === 'finished' ? compaction.answer.text : undefined;
  const { opening, briefing } = transcript.setup;
  const conversation: Conversation = {
    messages: [
      {
        role: 'user',
        text: summary ? `${opening}\n\nYou are part of the way through. Your notes so far:\n\n${summary}` : opening,
        attachments: briefing.thread.flatMap((mail) => attachmentsOf(mail, mesh)),
      },
    ],
    results: [],
    heard: compaction?.heard ?? 0,
  };
  for (let earlier = first; earlier < turn; earlier++) {
    const data = transcript.turn(earlier)?.data;
    if (!data || data.answer.outcome === 'unusable') continue;
    const { text, calls, native } = data.answer;
    conversation.messages.push(...userMessage(conversation.results, data.prompt), {
      role: 'assistant',
      text,
      calls,
      native,
    });
    conversation.results = calls.map(({ id }, index) => {
      const shown = transcript.call(earlier, index)?.shown;
      return { callId: id, text: shown?.text ?? NOT_RUN, isError: shown ? shown.isError === true : true };
    });
    conversation.heard = data.heard;
    conversation.last = data.answer;
  }
  return conversation;
}

export function userMessage(results: CallResult[], text?: string): Message[] {
  return results.length > 0 || text ? [{ role: 'user', results, text }] : [];
}

function attachmentsOf(mail: ThreadMail, mesh: Mesh): Attachment[] {
  return (mail.attachments ?? []).map(({ name, mediaType, size, path }) => ({
    name,
    mediaType,
    size,
    async read() {
      const file = await mesh.file(mail.path, path.slice(`${mail.path}/content/`.length));
      if (!file) throw new MeshflowError('not_found', `The attachment ${path} is gone.`);
      return buffer(file.open());
    },
  }));
}
