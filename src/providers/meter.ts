import type { Counts } from './prices.js';

/** Thinking is billed and not streamed, so its length is judged by the time, at a pace that no model keeps up. */
const TOKENS_PER_SECOND = 300;

/** Follows a call, so as to say what it may have cost if the service never gives its own count. */
export class Meter {
  /** The service's own count so far. */
  counted?: Counts;
  private acceptedAt?: number;
  private bytes = 0;

  constructor(private readonly most: { inputTokens(): number; outputTokens: number }) {}

  accept(): void {
    this.acceptedAt = Date.now();
  }

  /** An overloaded service may answer 200, and then refuse in its first event. */
  refuse(): void {
    if (!this.counted && this.bytes === 0) this.acceptedAt = undefined;
  }

  receive(text: string): void {
    this.bytes += Buffer.byteLength(text);
  }

  /** Nothing for a call that was refused before it began. */
  estimate(): Counts | undefined {
    if (this.acceptedAt === undefined) return undefined;
    const counted = this.counted ?? { input: this.most.inputTokens(), output: 0 };
    const byTime = Math.ceil(((Date.now() - this.acceptedAt) / 1000) * TOKENS_PER_SECOND);
    return { ...counted, output: Math.min(this.most.outputTokens, Math.max(counted.output, byTime, this.bytes)) };
  }
}
