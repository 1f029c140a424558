import type { EmailContent } from '../../../mail/email.js';
import type { Outbox } from '../../../mail/outbound/outbox.js';
import { stableId } from '../../../common/hash.js';
import type { Mesh } from '../../../mesh/mesh.js';
import { idOf, joinPath, parentOf } from '../../../mesh/paths.js';
import { isOpen, type RunRecord } from '../../../runs/run-record.js';
import { entryId } from '../../../runs/entry-log.js';
import { callsOf, type OldStep } from './old-steps.js';

/** The step of a reply that was stored just before the run was stopped. */
export async function unrecordedReplies(mesh: Mesh, run: RunRecord, steps: OldStep[]): Promise<OldStep[]> {
  const found: OldStep[] = [];
  for (const { key, name, input, result } of callsOf(steps)) {
    if (name !== 'Reply' || result || !run.email) continue;
    const reply = joinPath(parentOf(run.email), stableId(idOf(run.email), entryId(run, key)));
    if ((await mesh.versions(reply)).length === 0) continue;
    const shown = { kind: 'tool', label: name, tool: name, input, text: 'The reply is stored.' } as const;
    found.push({ key, shown, data: {}, reply, pass: run.pass, moment: (steps.at(-1)?.moment ?? 0) + 1 });
  }
  return found;
}

/**
 * A reply of 0.1.0 stayed a draft until its run came to send it. This lets out, or withdraws, what was decided by then.
 * Gives whether any reply is past being a draft.
 */
export async function followDecisions(
  { mesh, outbox }: { mesh: Mesh; outbox: Outbox },
  run: RunRecord,
  steps: OldStep[],
  mailboxSends: boolean,
): Promise<boolean> {
  let isPastDraft = false;
  for (const { key, reply } of steps) {
    if (!reply) continue;
    const decision = run.approvals.find(({ step }) => step === entryId(run, `${key}/send`));
    const isDraft = async (): Promise<boolean> => (await mesh.get<EmailContent>(reply))?.content?.status === 'Draft';
    if (isOpen(run) && (await isDraft())) {
      if (decision?.approved ?? (mailboxSends && !run.pending?.reply))
        await outbox.release(reply, { by: decision?.by });
      else if (decision) await outbox.withdraw(reply);
    }
    isPastDraft ||= !(await isDraft());
  }
  return isPastDraft;
}
