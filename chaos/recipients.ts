import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { startSmtp } from '../test/support/smtp.js';

/** Like a real server, it takes a moment to acknowledge a message. */
const ANSWER_MS = 20;

export interface Sighting {
  to: string;
  at: number;
}

export type Recipients = Awaited<ReturnType<typeof startRecipients>>;

/** The SMTP server, and all that it saw. */
export async function startRecipients() {
  const envelopes: Sighting[] = [];
  const replies: (Sighting & { subject?: string })[] = [];
  const news = new EventEmitter();
  const { settings, stop } = await startSmtp({
    onRecipient(to) {
      envelopes.push({ to, at: Date.now() });
      return 'accept';
    },
    onMessage({ to, email }) {
      replies.push({ to: to.join(), subject: email.subject, at: Date.now() });
      news.emit('reply');
      return sleep(ANSWER_MS, 'accept' as const);
    },
  });

  /** Ends when so many more replies have come, or the time is up. */
  async function untilMore(count: number, ms: number): Promise<void> {
    const signal = AbortSignal.timeout(ms);
    const wanted = replies.length + count;
    while (replies.length < wanted && !signal.aborted) await once(news, 'reply', { signal }).catch(() => undefined);
  }

  return { settings, envelopes, replies, untilMore, stop };
}
