import type { Attachment, CallResult, Message, Turn, Unusable } from '../../providers/model.js';
import type { RunRecord } from '../../runs/run-record.js';
import type { TurnData } from './converse.js';
import type { Setup } from './set-up.js';

export type PathedAttachment = Attachment & { path: string };

/** What an agent has been told and has said. It only ever grows at its end, until notes replace it. */
export class Conversation {
  /** What the next user message owes to the last turn. */
  results: CallResult[] = [];
  /** How much of the inbox it holds. */
  heard: number;
  last?: Turn;
  /** The last answer, if it had to stay out. */
  failure?: Unusable;
  /** How many turns in a row the model has paused. */
  pauses = 0;
  private messages: Message[];

  constructor(
    private readonly setup: Pick<Setup, 'opening' | 'heard'>,
    private readonly attachments: Attachment[],
  ) {
    this.heard = setup.heard ?? 0;
    this.messages = [{ role: 'user', text: setup.opening, attachments }];
  }

  /** The messages of the next request. */
  with(prompt?: string): Message[] {
    const { messages, results } = this;
    return results.length > 0 || prompt ? [...messages, { role: 'user', results, text: prompt }] : [...messages];
  }

  promptFor(inbox: RunRecord['inbox']): string | undefined {
    const news = inbox.slice(this.heard).map(({ text }) => text);
    if (news.length > 0) return news.join('\n\n');
    const needsNudge = this.failure?.cause === 'empty' || this.last?.outcome === 'finished';
    return needsNudge ? 'Go on with the work, or say how it ended.' : undefined;
  }

  add({ answer, prompt, heard }: TurnData): void {
    this.failure = answer.outcome === 'unusable' ? answer : undefined;
    this.pauses = answer.outcome === 'paused' ? this.pauses + 1 : 0;
    if (answer.outcome === 'unusable') return;
    const { results } = this;
    if (results.length > 0 || prompt) this.messages.push({ role: 'user', results, text: prompt });
    this.messages.push({ role: 'assistant', text: answer.text, calls: answer.calls, native: answer.native });
    Object.assign(this, { results: [], heard, last: answer });
  }

  startFrom(notes: string): void {
    const text = `${this.setup.opening}\n\nYou are part of the way through. Your notes so far:\n\n${notes}`;
    this.messages = [{ role: 'user', text, attachments: this.attachments }];
    Object.assign(this, { results: [], last: undefined });
  }
}

export function pathsOfFiles(files: Attachment[] = []): string[] | undefined {
  return files.length > 0 ? files.map((file) => (file as PathedAttachment).path) : undefined;
}
