import { LRUCache } from 'lru-cache';
import { hasCode } from '../../common/errors.js';
import type { Mail } from '../../mail/index.js';
import { pathKey } from '../../mesh/paths.js';
import { todaysLedger, type Purse } from '../../runs/ledger.js';
import { mailboxKeyOf, type RunRecord } from '../../runs/run-record.js';

/** How long a changed budget takes to reach every worker. */
const CACHE_MS = 2_000;
const MAX_MAILBOXES = 1_000;

/** What each mailbox may spend in a day. It is read at each call, so a raised budget frees the runs that wait. */
export class DailyBudgets {
  private readonly limits: LRUCache<string, number>;

  constructor(mail: Mail, defaultUsd: number) {
    this.limits = new LRUCache({
      max: MAX_MAILBOXES,
      ttl: CACHE_MS,
      fetchMethod: (key) =>
        mail.mailbox(key).then(
          ({ content }) => content.dailyBudgetUsd ?? defaultUsd,
          (error: unknown) => {
            if (hasCode(error, 'not_found')) return defaultUsd;
            throw error;
          },
        ),
    });
  }

  /** All that a run's next call counts against. A rehearsal is paid from the budget that its starter gave it. */
  async pursesOf(run: RunRecord): Promise<Purse[]> {
    const { mailbox, rehearsal, budgets } = run;
    const key = mailboxKeyOf(run);
    if (!mailbox || rehearsal) return budgets;
    const ledger = `${todaysLedger('day')}/${pathKey(key)}`;
    return [{ ledger, limit: { costUsd: await this.limits.forceFetch(key) }, dayOf: mailbox }, ...budgets];
  }
}
