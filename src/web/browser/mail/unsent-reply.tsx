import { Send } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { Run } from '../../../runs/run-schema.js';
import { reviewPage, runPage, withQuery } from '../addresses.js';
import { post, type Items } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { Cautions } from '../review/cautions.js';
import { awaitsReview, useQueue, waitsOnlyForReview } from '../review/queue.js';
import { useCard, useEdits } from '../review/use-card.js';
import { ConfirmButton } from '../ui/controls.js';
import { Failure, Loaded, Notice } from '../ui/states.js';
import { CannotSend, useCanSend } from './can-send.js';
import { emailApi, type Email } from './email.js';
import { useAnswer, useEditedReply } from './typed.js';

/** A draft or a failed reply, to edit and to send. That of a run under review goes with the run's verdict. */
export function UnsentReply({ reply }: { reply: Email }): VNode {
  const runs = useGet<Items<Run>>(withQuery('/api/runs', { thread: reply.content.threadPath, limit: 50 }));
  const run = runs.data?.items.find(({ replies }) => replies.includes(reply.path));
  const writer = useQueue().data?.items.find(({ mails }) => mails?.includes(reply.path));
  if (writer) return <PartysDraft mail={reply} runId={writer.id} />;
  return <Loaded from={runs}>{() => <Editor reply={reply} run={run} />}</Loaded>;
}

/** Its run has its own thread, and may have done much else, so it is sent from the card. */
function PartysDraft({ mail: { path, content }, runId }: { mail: Email; runId: string }): VNode {
  return (
    <>
      <p class="text">{content.body.trim()}</p>
      <div class="cluster">
        <a class="button primary" href={reviewPage(runId)}>
          Review and send
        </a>
        <ConfirmButton label="Discard" question="Discard this mail?" act={() => post(emailApi(path, 'discard'))}>
          {content.correspondent} will not get it.
        </ConfirmButton>
      </div>
    </>
  );
}

function Editor({ reply: { path, content }, run }: { reply: Email; run?: Run }): VNode {
  const { route } = useLocation();
  const held = useCard(run?.id);
  const card = held.data && awaitsReview(held.data.run) && held.data.reply?.path === path ? held.data : undefined;
  const edits = useEdits(card, held.reload);
  const [edited, keep] = useEditedReply(run?.id ?? path);
  const [answer, keepAnswer] = useAnswer(run?.id ?? path);
  const draft = card?.reply?.body ?? content.body;
  const action = useAction();
  const canSend = useCanSend(content.mailbox);
  const hasCorrections = edits.values.length > 0;

  async function send(): Promise<void> {
    if (card) return void (await edits.confirm());
    await post(emailApi(path, 'send'), { body: edited });
    keep(undefined);
  }
  async function discard(): Promise<void> {
    await post(emailApi(path, 'discard'));
    keep(undefined);
    if (!run) return;
    keepAnswer(answer ?? edited);
    route(withQuery(runPage(run.id), { answer: true }));
  }
  if (run && !held.data && !held.problem) return <Loaded from={held}>{() => null}</Loaded>;
  const isApproval = card && waitsOnlyForReview(card.run);
  return (
    <>
      {held.data && <Cautions card={held.data} />}
      <textarea
        aria-label="Text of the reply"
        value={edited ?? draft}
        readOnly={action.busy}
        onInput={({ currentTarget: { value } }) => keep(value === draft ? undefined : value)}
      />
      {card && (
        <small class="muted">
          Sending it confirms all that the run did. <a href={reviewPage(card.run.id)}>See its review card</a>
        </small>
      )}
      {hasCorrections && <Notice tone="warn">You have changed values on the review card, so confirm it there.</Notice>}
      <Failure problem={action.problem} />
      <div class="cluster">
        <button
          type="button"
          class="primary"
          disabled={action.busy || hasCorrections || !(canSend || isApproval)}
          onClick={() => action.run(send)}
        >
          <Send /> {isApproval ? 'Approve' : 'Send'}
          {(held.data?.warnings.length ?? 0) > 0 && ' anyway'}
        </button>
        <ConfirmButton label="Discard" question="Discard this reply?" act={discard}>
          {content.correspondent} will not get it. {run && 'You can then answer by hand.'}
        </ConfirmButton>
        {!canSend && <CannotSend />}
      </div>
    </>
  );
}
