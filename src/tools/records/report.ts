import type { MeshflowError } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import { MAX_REPLY_LENGTH } from '../replies.js';

const MAX_REASON_LENGTH = 600;
const ROW_OVERHEAD = 40;

/** Counts what became of the rows, and keeps as many of the rejected ones as a reply has room for. */
export class Report {
  created = 0;
  private duplicates = 0;
  private rejectedCount = 0;
  private readonly rejected: { row: number; reason: string }[] = [];
  private room = MAX_REPLY_LENGTH * 0.75;

  constructor(private readonly offset: number) {}

  count(row: number, refusal?: MeshflowError): void {
    if (!refusal) this.created++;
    else if (refusal.code === 'already_exists') this.duplicates++;
    else this.reject(row, refusal.message);
  }

  reject(row: number, fullReason: string): void {
    if (++this.rejectedCount <= this.offset || this.room <= 0) return;
    const reason = fullReason.slice(0, MAX_REASON_LENGTH);
    this.rejected.push({ row, reason });
    this.room -= reason.length + ROW_OVERHEAD;
  }

  summary(): JsonObject {
    const { created, duplicates, rejected, rejectedCount } = this;
    const listedUpTo = this.offset + rejected.length;
    const hint = `For the other rejected rows call again with offset=${listedUpTo}; that creates nothing twice.`;
    return {
      created,
      duplicates,
      rejected,
      ...(rejected.length < rejectedCount && { rejectedCount }),
      ...(listedUpTo < rejectedCount && { hint }),
    };
  }
}
