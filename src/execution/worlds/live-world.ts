import type { Scope } from '../../agents/agent.js';
import { hasCode } from '../../common/errors.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { FileCopy } from '../../mesh/mesh.js';
import type { NodeRef } from '../../mesh/node.js';
import { isUnderReview, type Ending, type Pending, type RunRecord } from '../../runs/run-record.js';
import type { CallData } from '../../runs/entry-data.js';
import { entryId, type NewEntry, type Entry } from '../../runs/entry-log.js';
import { offerOf } from '../../tools/call-tool.js';
import type { Powers } from '../begin.js';
import { entryOfCall } from '../calls/call-entry.js';
import type { CallAtHand } from '../calls/make-call.js';
import type { Course, Performed } from '../course.js';
import type { ReplyData } from '../mail/answer-mail.js';
import { releaseOrHold } from '../mail/release.js';
import type { Recording } from '../recording.js';
import type { World } from './world.js';

export class LiveWorld implements World {
  readonly isReviewed = true;

  constructor(readonly recording: Recording) {}

  inbox({ run }: Course): RunRecord['inbox'] {
    return run.inbox;
  }

  async outsideOffers({ services }: Course, scope: Scope): ReturnType<World['outsideOffers']> {
    const found = await Promise.all([services.outside.tools(scope), services.outsideServices.tools(scope)]);
    return {
      offers: found.flatMap(({ tools }) => tools.map(offerOf)),
      warnings: found.flatMap(({ warnings }) => warnings),
    };
  }

  decisionOn(): undefined {
    return undefined;
  }

  async askPerson(course: Course, pending: Pending, quoted: NodeRef[]): Promise<never> {
    const { services, run, journal } = course;
    await journal.save();
    await services.lifecycle.pause(run, pending, journal.tally(), quoted);
    return course.leaveFor({ next: 'wait', done: journal.size });
  }

  /** Leaves a mark before an outside call, so that a later attempt knows that it may have been made. */
  async insteadOf({ journal, run }: Course, at: CallAtHand): Promise<Performed<CallData> | undefined> {
    if (at.tool.effect !== 'outside' || at.tool.isRepeatable) return undefined;
    const mark = `${at.key}/started`;
    if (!journal.has(mark)) {
      journal.add({ key: mark, data: null, acts: true });
      await journal.save();
      return undefined;
    }
    const cause = run.failure ? ` ${run.failure}` : '';
    const reason = `The call to ${at.tool.name} was interrupted, and may or may not have taken effect. Check the other system.${cause}`;
    return entryOfCall(at, { text: `Error: ${reason}`, isError: true, handOver: reason, isUnknown: true });
  }

  async storeReply(
    course: Course,
    key: string,
    body: string,
    entryOf: (path: string) => NewEntry<ReplyData>,
  ): Promise<Performed<ReplyData>> {
    const { services, run } = course;
    let stored: (() => Entry<ReplyData>) | undefined;
    const path = await services.mail.storeReply({
      ...{ email: run.email ?? '', body, key: entryId(run, key), author: { runId: run._id } },
      isReleased: !isUnderReview(run),
      alongside: async (at, transaction) => void (stored = await course.saveIn(transaction, entryOf(at))),
    });
    return stored?.() ?? entryOf(path);
  }

  async keepFiles({ services }: Course, record: string, files: FileCopy[]): Promise<void> {
    // Not as the run, which a policy may allow to create records but not to change them.
    await services.store
      .as(SYSTEM)
      .copyFiles(record, files)
      .catch((error: unknown) => {
        if (!hasCode(error, 'not_found')) throw error;
      });
  }

  conclude(course: Course, powers: Powers, ending: Ending): Promise<Ending | undefined> {
    return releaseOrHold(course, powers, ending);
  }
}
