import { MeshflowError } from '../common/errors.js';
import { checkedBody } from '../mail/outbound/outbox.js';
import type { EmailNode } from '../mail/read-thread.js';
import type { Caller } from '../mesh/caller.js';
import { cleanPath, samePath } from '../mesh/paths.js';
import { isOpen } from '../runs/run-record.js';
import { requireSteering } from '../runs/steering.js';
import type { ReviewParts } from './parts.js';

/** Answers a run's mail and marks the run as handled. Of two people who do so, only the first is heard. */
export async function answerHandOver(
  parts: ReviewParts,
  caller: Caller,
  emailPath: string,
  { body, run: runId }: { body: string; run: string },
): Promise<EmailNode> {
  const { queries, steering, mail } = parts;
  const viewer = parts.viewerFor(caller);
  const run = await queries.record(viewer, runId);
  await requireSteering(viewer, run);
  if (!run.email || !samePath(run.email, cleanPath(emailPath)))
    throw new MeshflowError('invalid_input', `${emailPath} is not the mail of run ${runId}.`);
  if (isOpen(run)) throw overtaken(`Run ${runId} is ${run.status} again.`);
  if (run.handled && run.handled.by !== caller.userId)
    throw overtaken(`${run.handled.by} has already dealt with this mail.`);

  const reply = await mail.answer(caller, run.email, { body, sharedKey: `${runId}/${run.execution}` });
  const { sentBy, body: sent } = reply.content;
  if (sentBy !== caller.userId || sent !== checkedBody(body))
    throw overtaken(`${sentBy ?? 'Someone'} has already answered this mail.`);
  if (!run.handled) await steering.markHandled(viewer, run, 'Answered by hand.');
  return reply;
}

const overtaken = (cause: string): MeshflowError => new MeshflowError('conflict', `${cause} Your answer was not sent.`);
