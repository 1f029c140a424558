import type { Scope } from '../../agents/agent.js';
import type { FileCopy, View } from '../../mesh/mesh.js';
import type { NodeRef } from '../../mesh/node.js';
import type { ToolOffer } from '../../providers/model.js';
import type { Ending, Pending, RunRecord } from '../../runs/run-record.js';
import type { CallData } from '../../runs/entry-data.js';
import type { NewEntry } from '../../runs/entry-log.js';
import type { Powers } from '../begin.js';
import type { Approval, Topic } from '../calls/decisions.js';
import type { CallAtHand } from '../calls/make-call.js';
import type { Course, Performed } from '../course.js';
import type { ReplyData } from '../mail/answer-mail.js';
import type { Recording } from '../recording.js';

/** All in which a rehearsed run differs from a live one. The rest of a run cannot tell which it is. */
export interface World {
  readonly view?: View;
  readonly recording: Recording;
  /** Whether a person may be asked to confirm the run. */
  readonly isReviewed: boolean;

  /** The messages that have arrived by the turn with this key. */
  inbox(course: Course, key: string): RunRecord['inbox'];
  /** `wanted` is the tool that a page's step names. */
  outsideOffers(course: Course, scope: Scope, wanted?: string): Promise<{ offers: ToolOffer[]; warnings: string[] }>;
  /** A decision that stands in for a person's. */
  decisionOn(call: CallAtHand, topic?: Topic): Approval | undefined;
  askPerson(course: Course, pending: Pending, quoted: NodeRef[]): Promise<never>;
  /** The call's entry, if the call is not to be made. */
  insteadOf(course: Course, call: CallAtHand): Promise<Performed<CallData> | undefined>;
  /** Stores the reply together with the entry that `entryOf` makes for it. */
  storeReply(
    course: Course,
    key: string,
    body: string,
    entryOf: (path: string) => NewEntry<ReplyData>,
  ): Promise<Performed<ReplyData>>;
  keepFiles(course: Course, record: string, files: FileCopy[]): Promise<void>;
  /** Lets out what the mail's run has prepared, and gives its ending. Nothing if it has been left for review. */
  conclude(course: Course, powers: Powers, ending: Ending): Promise<Ending | undefined>;
}
