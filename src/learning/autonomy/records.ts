import type { Collection, Db } from 'mongodb';
import { stableId } from '../../common/hash.js';
import type { DeskParts } from '../../desk/parts.js';
import type { Moment } from '../../mesh/node.js';
import type { Claimable } from '../../mesh/storage/claims.js';
import { pathKey } from '../../mesh/paths.js';
import { having } from '../../common/mongodb/partial-index.js';
import type { Verdict } from '../../runs/verdicts.js';

/** One pass of one run, for one of its purposes. It holds nothing of the mail, so it outlives an erasure. */
export interface Evidence extends Pick<Verdict, 'isRight' | 'wasSent' | 'at' | 'rulesAsOf' | 'engines'> {
  _id: string;
  standing: string;
}

/** Only runs that began from this moment on are counted. */
export interface Restart {
  moment: Moment;
  cause: 'rule' | 'mailbox' | 'model' | 'withdrawal';
  path?: string;
}

/** A node that the purpose's runs follow or, as a top, a place whose documents they search. */
export interface Followed {
  key: string;
  isTop?: boolean;
}

export interface Withdrawal {
  at: Date;
  reason: string;
  /** The mailbox has yet to be changed, or the team to be told. */
  isOwed?: boolean;
}

/** How one purpose stands at one mailbox. */
export interface Standing {
  _id: string;
  mailboxKey: string;
  purpose: string;
  /** Both by a hash of the key. The second says when a run last followed it. */
  followed?: Record<string, Followed>;
  followedAt?: Record<string, Moment>;
  restart?: Restart;
  /** The latest that was judged or picked. A notice needs a run. */
  runId?: string;
  /** When to decide next on an offer or a withdrawal. */
  dueAt?: Date;
  /** It came into `sendFor` by an offer. */
  accepted?: { at: Date };
  /** The test for a fall takes the checks from then on. */
  watchedSince?: Date;
  withdrawal?: Withdrawal;
  /** The mails that have gone by since one was picked. */
  passed?: number;
  /** The checks that were asked for since one was last answered, and when the first was. */
  unanswered?: number;
  unansweredSince?: Date;
  /** The occasions of which the team has been told, since notices expire. */
  told?: { offer?: string; unwatched?: string };
}

export interface AutonomyRecords {
  evidence: Collection<Evidence>;
  standings: Collection<Standing>;
  /** One document, held by the process that picks checks and decides. */
  turn: Collection<Claimable & { _id: string }>;
}

export type AutonomyParts = DeskParts & AutonomyRecords;

export const standingId = (mailboxKey: string, purpose: string): string =>
  stableId(pathKey(mailboxKey), pathKey(purpose));

export async function openAutonomyRecords(db: Db): Promise<AutonomyRecords> {
  const options = { ignoreUndefined: true };
  const records: AutonomyRecords = {
    evidence: db.collection('autonomy_evidence', options),
    standings: db.collection('autonomy_standings', options),
    turn: db.collection('autonomy_turn'),
  };
  await Promise.all([
    records.evidence.createIndexes([
      { key: { standing: 1, rulesAsOf: 1, engines: 1, isRight: 1, wasSent: 1, at: 1 } },
      { key: { standing: 1, wasSent: 1, at: -1 } },
    ]),
    records.standings.createIndexes([{ key: { mailboxKey: 1 } }, { key: { dueAt: 1 }, ...having('dueAt') }]),
    records.turn.updateOne({ _id: 'turn' }, { $setOnInsert: { _id: 'turn' } }, { upsert: true }),
  ]);
  return records;
}
