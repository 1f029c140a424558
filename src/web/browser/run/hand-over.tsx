import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Card } from '../../../review/card.js';
import type { Run } from '../../../runs/run-schema.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { Admit } from '../cases/admit.js';
import { humanise } from '../format.js';
import { CannotSend, useCanSend } from '../mail/can-send.js';
import { emailApi } from '../mail/email.js';
import { useAnswer } from '../mail/typed.js';
import { Sources } from '../review/sources.js';
import { cardApi } from '../review/use-card.js';
import { Field, Form } from '../ui/controls.js';
import { Failure } from '../ui/states.js';
import { runApi } from './use-run.js';

/** A mail or task that is now a person's: they answer it, mark it as handled, or name its purpose. */
export function HandOver({ run, focusesAnswer }: { run: Run; focusesAnswer?: boolean }): VNode {
  const { id, status, summary, sender, mailbox, email } = run;
  const [answer = '', keepAnswer] = useAnswer(id);
  const action = useAction();
  const canSend = useCanSend(mailbox);
  const card = useGet<Card>(email && cardApi(id)).data;
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => void (focusesAnswer && box.current?.focus()), [focusesAnswer]);
  async function markHandled(): Promise<void> {
    await post(runApi(id, '/handled'));
    keepAnswer(undefined);
  }
  async function sendAnswer(path: string): Promise<void> {
    await post(emailApi(path, 'reply'), { body: answer, run: id });
    keepAnswer(undefined);
  }
  function quote(quotation: string): void {
    keepAnswer(`${[answer.trimEnd(), quotation].filter(Boolean).join('\n\n')}\n\n`);
    box.current?.focus();
  }
  const found = card?.requests.flatMap(({ passages }) => passages.filter(({ isUsed }) => !isUsed)) ?? [];
  const look = { class: `attention stack ${status === 'failed' ? 'bad' : 'warn'}`, 'aria-label': 'Hand-over' };
  const reason = (
    <div>
      <h2>{status === 'failed' ? 'This run failed' : 'Handed over to a person'}</h2>
      <p class="text">{summary}</p>
    </div>
  );
  if (!run.mayAct) return <section {...look}>{reason}</section>;
  return (
    <section {...look}>
      {reason}
      {run.outsiderTo && <Admit runId={id} path={run.outsiderTo} />}
      {email && sender && (
        <Field
          label={`Your answer to ${sender}`}
          hint="Once you have answered, the agent stays out of this conversation."
        >
          {(control) => (
            <textarea
              {...control}
              ref={box}
              value={answer}
              readOnly={action.busy}
              onInput={({ currentTarget }) => keepAnswer(currentTarget.value || undefined)}
            />
          )}
        </Field>
      )}
      <Failure problem={action.problem} />
      <div class="cluster">
        {email && sender && (
          <button
            type="button"
            class="primary"
            disabled={action.busy || !canSend || !answer.trim()}
            onClick={() => action.run(() => sendAnswer(email))}
          >
            Send and mark as handled
          </button>
        )}
        <button type="button" disabled={action.busy} onClick={() => action.run(markHandled)}>
          Mark as handled
        </button>
        {email && !canSend && <CannotSend />}
      </div>
      <Sources title="Passages that may answer it" passages={found} onQuote={sender ? quote : undefined} />
      {mailbox && run.needsPerson && <HandleAs id={id} card={card} />}
    </section>
  );
}

function HandleAs({ id, card }: { id: string; card?: Card }): VNode | null {
  const action = useAction();
  if (!card?.purposes.length) return null;
  const handleAs = (purpose: string): Promise<Run> =>
    post(cardApi(id), { verdict: 'refuse', purpose, stamp: card.stamp });
  return (
    <details class="fold">
      <summary>Have it handled under another purpose</summary>
      <Form class="inline-form" onSubmit={(field) => action.run(() => handleAs(field('purpose')))}>
        <Field label={card.records.length > 0 ? 'Undo what it wrote, and handle it as' : 'Handle it as'}>
          {(control) => (
            <select {...control} name="purpose">
              {card.purposes.map((purpose) => (
                <option key={purpose.id} value={purpose.id} title={purpose.description}>
                  {humanise(purpose.id)}
                </option>
              ))}
            </select>
          )}
        </Field>
        <button disabled={action.busy}>Handle again</button>
      </Form>
      <Failure problem={action.problem} />
    </details>
  );
}
