import type { VNode } from 'preact';
import { useLocation, useRoute } from 'preact-iso/router';
import { useEffect, useState } from 'preact/hooks';
import { plural } from '../../../common/plural.js';
import type { Trial, TrialOutcome } from '../../../learning/trials/reports.js';
import { answersOf, headlineOf, OUTCOMES, progressOf, remarksOn } from '../../../learning/trials/wording.js';
import { post, request } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { formatCost, formatMoment } from '../format.js';
import { ConfirmButton, Field, Form } from '../ui/controls.js';
import { PageHeader, Scroller, Section } from '../ui/layout.js';
import { Failure, Loaded, Notice } from '../ui/states.js';
import { Groups } from './groups.js';
import { TriedMails } from './tried-mails.js';
import { trialApi } from './upload.js';

const POLL_MS = 1_000;

export function TrialPage(): VNode {
  const { id = '' } = useRoute().params;
  const { route } = useLocation();
  const [isRunning, setRunning] = useState(false);
  const loading = useGet<Trial>(trialApi(id), { everyMs: isRunning ? POLL_MS : undefined });
  const trial = loading.data;
  useEffect(() => setRunning(trial?.status === 'running'), [trial?.status]);
  const remove = (): Promise<void> => request(trialApi(id), { method: 'DELETE' }).then(() => route('/_trials'));
  return (
    <div class="stack loose">
      <PageHeader
        title="Trial"
        trail={[{ href: '/_trials', name: 'Try old mail' }]}
        actions={
          trial && (
            <ConfirmButton label="Delete" question="Delete this trial?" isQuiet act={remove}>
              Its report and its copy of the mail are removed.
            </ConfirmButton>
          )
        }
      >
        {trial && `${trial.mailbox}, kept until ${formatMoment(trial.expiresAt)}`}
      </PageHeader>
      <Loaded from={loading}>{(loaded) => <Report trial={loaded} />}</Loaded>
    </div>
  );
}

function Report({ trial }: { trial: Trial }): VNode {
  const { id, status, problem, findings, skipped } = trial;
  return (
    <>
      {problem && <Notice tone={status === 'failed' ? 'bad' : 'warn'}>{problem}</Notice>}
      {findings && <Figures trial={trial} findings={findings} />}
      {status === 'running' ? <Progress trial={trial} /> : <Start trial={trial} />}
      {findings && findings.groups.length > 0 && <Groups id={id} {...findings} />}
      {findings && trial.tried > 0 && <TriedMails id={id} {...findings} />}
      {skipped.count > 0 && (
        <Section title={`Not taken: ${skipped.count}`}>
          {skipped.items.map(({ name, reason }) => (
            <p key={name + reason} class="text">
              <strong>{name}</strong>: {reason}
            </p>
          ))}
        </Section>
      )}
    </>
  );
}

function Progress({ trial }: { trial: Trial }): VNode {
  const action = useAction();
  return (
    <div class="card padded stack">
      <label class="stack tight">
        {progressOf(trial)}
        {trial.phase === 'trying' ? <progress value={trial.tried} max={trial.planned} /> : <progress key="unknown" />}
      </label>
      <p class="muted">It gives way to live mail, and goes on if you leave this page.</p>
      <Failure problem={action.problem} />
      <div>
        <button
          type="button"
          disabled={action.busy}
          onClick={() => action.run(() => post(`${trialApi(trial.id)}/stop`))}
        >
          Stop
        </button>
      </div>
    </div>
  );
}

function Start({ trial: { id, status, planned, estimatedCostUsd, budgetUsd, findings } }: { trial: Trial }): VNode {
  const action = useAction();
  const start = (budget: string): Promise<unknown> =>
    post(`${trialApi(id)}/start`, { budgetUsd: Number(budget) || undefined });
  const isDue = status === 'ready' || findings?.groups.some(({ made }) => made);
  return (
    <Form class="narrow stack" onSubmit={(field) => action.run(() => start(field('budget')))}>
      {status === 'ready' && <p>There are about {plural(planned, 'mail')} to try.</p>}
      {estimatedCostUsd !== undefined && (
        <Field
          label="Budget in dollars"
          hint={`The model should cost about ${formatCost(estimatedCostUsd)}. The budget is never passed.`}
        >
          {(control) => (
            <input
              {...control}
              name="budget"
              type="number"
              required
              min={0.0001}
              step="any"
              defaultValue={String(budgetUsd)}
            />
          )}
        </Field>
      )}
      <Failure problem={action.problem} />
      <div>
        <button class={isDue ? 'primary' : undefined} disabled={action.busy}>
          {status === 'ready' ? 'Start the trial' : "Run again under today's rules"}
        </button>
      </div>
    </Form>
  );
}

function Figures({ trial, findings }: { trial: Trial; findings: NonNullable<Trial['findings']> }): VNode {
  const { counts, costUsd } = trial;
  const outcomes = (Object.keys(OUTCOMES) as TrialOutcome[]).filter((outcome) => counts[outcome] > 0);
  const cost = costUsd > 0 && `The model cost ${formatCost(costUsd)}.`;
  return (
    <>
      <div class="stack tight" role="status">
        <p class="figure">{headlineOf(trial)}</p>
        <p class="muted">
          {[answersOf(trial), cost, ...remarksOn(trial), 'Nothing was written or sent.'].filter(Boolean).join(' ')}
        </p>
      </div>
      <div class="side-by-side">
        <Section title="By outcome">
          <Table
            head={['Outcome', 'Mails']}
            rows={outcomes.flatMap((outcome) => [
              [<strong>{OUTCOMES[outcome]}</strong>, <strong>{counts[outcome]}</strong>],
              ...findings.reasons
                .filter((one) => one.outcome === outcome)
                .map(({ reason, count }) => [<span class="muted trial-reason">{reason}</span>, count]),
            ])}
          />
        </Section>
        {findings.purposes.length > 0 && (
          <Section title="By purpose">
            <Table
              head={['Purpose', OUTCOMES.handled, OUTCOMES.handedOver]}
              rows={findings.purposes.map(({ purpose, handled, handedOver }) => [purpose, handled, handedOver])}
            />
          </Section>
        )}
      </div>
    </>
  );
}

function Table({ head, rows }: { head: string[]; rows: (VNode | string | number)[][] }): VNode {
  const classOf = (column: number): string | undefined => (column > 0 ? 'right' : undefined);
  return (
    <Scroller>
      <table class="grid">
        <thead>
          <tr>
            {head.map((title, column) => (
              <th key={title} class={classOf(column)}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={column} class={classOf(column)}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}
