import type { VNode } from 'preact';
import { plural } from '../../../common/plural.js';
import { idOf } from '../../../mesh/paths.js';
import type { Run } from '../../../runs/run-schema.js';
import { checkPage, nodePage, reviewPage } from '../addresses.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useKept } from '../api/use-kept.js';
import { useGet } from '../api/use-load.js';
import { formatMoment, humanise } from '../format.js';
import { NotSent, useAnswer } from '../mail/typed.js';
import { awaitsReview, waitsOnlyForReview } from '../review/queue.js';
import { Field } from '../ui/controls.js';
import { Failure, Notice } from '../ui/states.js';
import { unpacked, Value } from '../ui/value.js';
import { HandOver } from './hand-over.js';
import { CHECK_MS, runApi } from './use-run.js';

interface Props {
  run: Run;
  /** The person has just refused the run or discarded its reply. */
  focusesAnswer?: boolean;
}

/** What a run asks of a person, or what a person has done about it. */
export function RunAttention({ run, focusesAnswer }: Props): VNode {
  const { id, review, reviewed } = run;
  const answer = useAnswer(id);
  return (
    <>
      {awaitsReview(run) && (
        <Notice tone="info">
          Nobody has confirmed what this run did.{' '}
          <a href={reviewPage(id)}>{run.mayAct ? 'Review it' : 'See its card'}</a>
        </Notice>
      )}
      {review && review !== 'open' && reviewed && (
        <Notice tone={review === 'refused' ? 'neutral' : 'good'}>
          {humanise(review)} by {reviewed.by}, {formatMoment(reviewed.at)}. {reviewed.note}
        </Notice>
      )}
      {run.spotCheck === 'open' && (
        <Notice tone="info">
          This run went out unreviewed, and was picked for a check. <a href={checkPage(id)}>See its card</a>
        </Notice>
      )}
      {run.spotChecked && !run.needsPerson && (
        <Notice tone={run.spotCheck === 'right' ? 'good' : 'neutral'}>
          Found {run.spotCheck} by {run.spotChecked.by}, {formatMoment(run.spotChecked.at)}. {run.spotChecked.note}
        </Notice>
      )}
      <Request run={run} focusesAnswer={focusesAnswer} />
      {!run.needsPerson && <NotSent typed={answer} />}
    </>
  );
}

function Request({ run, focusesAnswer }: Props): VNode | null {
  const { status, pending, handled, undone, summary } = run;
  if (undone) {
    const task = run.review === 'refused' ? summary : 'Check what the undo has left alone.';
    return (
      <>
        <UndoReport report={undone} />
        {run.needsPerson && <HandOver run={{ ...run, summary: task }} focusesAnswer={focusesAnswer} />}
        {handled && <Handled {...handled} />}
      </>
    );
  }
  // Its Approve button stands under the draft, and sends the text that is there.
  if (waitsOnlyForReview(run)) return null;
  if (pending) return <Approval key={pending.step} run={run} pending={pending} />;
  if (run.waitingDelegate) return <DelegatesApproval key={run.waitingDelegate} id={run.waitingDelegate} />;
  if (status === 'running' && run.needsPerson) return <Notice tone="warn">{summary}</Notice>;
  if (run.setAside) {
    return (
      <Notice tone="neutral">
        <p>Set aside. {run.setAside}</p>
        <HandleAnyway run={run} />
      </Notice>
    );
  }
  if (handled) return <Handled {...handled} summary={summary} />;
  if (status === 'escalated' || status === 'failed' || run.needsPerson)
    return <HandOver run={run} focusesAnswer={focusesAnswer} />;
  return summary && (status !== 'done' || (run.mailbox && run.replies.length === 0)) ? (
    <Notice tone="neutral">{summary}</Notice>
  ) : null;
}

function Handled({ by, at, note, summary }: NonNullable<Run['handled']> & { summary?: string }): VNode {
  return (
    <Notice tone="good">
      Handled by {by}, {formatMoment(at)}. {note}
      {summary && <p class="muted text">{summary}</p>}
    </Notice>
  );
}

export function HandleAnyway({ run: { id, mayAct } }: { run: Run }): VNode | null {
  const action = useAction();
  if (!mayAct) return null;
  return (
    <div>
      <button type="button" disabled={action.busy} onClick={() => action.run(() => post(runApi(id, '/retry')))}>
        Handle anyway
      </button>
      <Failure problem={action.problem} />
    </div>
  );
}

/** The question of a delegate, on the run that waits for it. */
export function DelegatesApproval({ id }: { id: string }): VNode | null {
  const { data: run } = useGet<Run>(runApi(id), { everyMs: CHECK_MS });
  return run?.pending ? <Approval key={run.pending.step} run={run} pending={run.pending} /> : null;
}

export function Approval({ run: { id, mayAct }, pending }: { run: Run; pending: NonNullable<Run['pending']> }): VNode {
  const [note, setNote] = useKept<string>(`decision/${pending.step}`);
  const action = useAction();
  const decide = (verb: string): void =>
    action.run(() => post(runApi(id, `/${verb}`), { step: pending.step, note }).then(() => setNote(undefined)));
  return (
    <section class="attention warn stack" aria-label="Approval">
      <div>
        <h2>
          {pending.mayApprove
            ? 'Waiting for your decision'
            : `Waiting for ${pending.by?.map(idOf).join(' or ') ?? 'an Editor'}`}
        </h2>
        <p class="text">{pending.reason}</p>
      </div>
      <Value of={unpacked(pending.input)} />
      {mayAct && (
        <>
          <Field label="Note" hint="If you reject, whoever goes on with the work reads this.">
            {(control) => (
              <input
                {...control}
                maxLength={4000}
                value={note ?? ''}
                onInput={({ currentTarget }) => setNote(currentTarget.value || undefined)}
              />
            )}
          </Field>
          <Failure problem={action.problem} />
          <div class="cluster">
            {pending.mayApprove && (
              <button type="button" class="primary" disabled={action.busy} onClick={() => decide('approve')}>
                Approve
              </button>
            )}
            <button type="button" disabled={action.busy} onClick={() => decide('reject')}>
              Reject
            </button>
          </div>
        </>
      )}
    </section>
  );
}

function UndoReport({ report }: { report: NonNullable<Run['undone']> }): VNode {
  const { by, at, reverted, deleted, leftAlone, withdrawn, sent } = report;
  const link = (path: string): VNode => <a href={nodePage(path)}>{path}</a>;
  return (
    <Notice tone={leftAlone.length + sent.length > 0 ? 'warn' : 'good'}>
      <strong>
        Undone by {by}, {formatMoment(at)}.
      </strong>
      <ul>
        {reverted.slice(0, 20).map((path) => (
          <li key={path}>
            {deleted.includes(path) ? 'Deleted' : 'Reverted'} {link(path)}
          </li>
        ))}
        {reverted.length > 20 && <li>Reverted {plural(reverted.length - 20, 'more node')}</li>}
        {leftAlone.map(({ path, reason }) => (
          <li key={path}>
            Left {link(path)} alone: {reason}
          </li>
        ))}
        {withdrawn.length > 0 && <li>Withdrew what was not yet sent.</li>}
        {sent.length > 0 && <li>A reply had already been sent, and cannot be taken back.</li>}
      </ul>
    </Notice>
  );
}
