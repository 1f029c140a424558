import type { Logger } from 'pino';
import type { Rehearsals } from '../../hindsight/rehearsals.js';
import type { Services } from '../../hindsight/services.js';
import type { KnownMails } from './known-mails.js';
import type { ProposalRecords } from './records.js';

export interface ProposalParts extends Services, ProposalRecords {
  rehearsals: Rehearsals;
  knownMails: KnownMails;
  /** What wording and rehearsing proposals may cost in a day. */
  dailyBudgetUsd: number;
  logger: Logger;
  /** Ends when the process stops. */
  signal: AbortSignal;
}
