import { LoaderCircle } from 'lucide-preact';
import { Fragment, type VNode } from 'preact';
import type { MeshNode } from '../../../mesh/node.js';
import { idOf } from '../../../mesh/paths.js';
import type { ThreadMessageContent } from '../../../runs/node-types.js';
import type { Run, Step } from '../../../runs/run-schema.js';
import { runPage, searchApi, withQuery } from '../addresses.js';
import { post, type Items } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { Markdown } from '../markdown/markdown.js';
import { Embed } from '../node/document.js';
import { Approval, DelegatesApproval } from '../run/run-attention.js';
import { isOpen, RunBadge } from '../run/run-status.js';
import { StepDetails } from '../run/step-list.js';
import { runApi, useRun } from '../run/use-run.js';
import { Failure, Loaded } from '../ui/states.js';

/** Each holds a connection, of which a browser opens six. */
const MAX_FOLLOWED = 2;
const NAVIGATION = /^Navigating to: (.+)\.$/;

/** The latest 30 questions of a thread, each followed by the run that answers it. */
export function ThreadView({ path }: { path: string }): VNode {
  const query = `namespace:"${path}" nodeType:ThreadMessage role:user sort:timestamp-desc`;
  return (
    <Loaded from={useGet<Items<MeshNode<ThreadMessageContent>>>(searchApi(query, { limit: 30 }))}>
      {({ items }) => (
        <div class="narrow stack">
          {items.toReversed().map(({ id, content }, index, questions) => (
            <Fragment key={id}>
              <p class="question text">{content?.text}</p>
              {content?.runId && content.runId !== questions[index + 1]?.content?.runId && (
                <Answer runId={content.runId} />
              )}
            </Fragment>
          ))}
        </div>
      )}
    </Loaded>
  );
}

interface AnswerProps {
  runId: string;
  /** The run whose question a run above already shows. Only a few delegates are followed, so that one must. */
  askedAbove?: string;
}

function Answer({ runId, askedAbove }: AnswerProps): VNode {
  const { run: loading, steps, text } = useRun(runId);
  const stop = useAction();
  // A delegation becomes a step only once the delegate has answered.
  const started = useGet<Items<Run>>(
    loading.data && isOpen(loading.data) ? withQuery('/api/runs', { parent: runId }) : undefined,
    { everyMs: 1500 },
  );
  const atWork = started.data?.items.filter(({ id }) => !steps.some(({ childRun }) => childRun === id)) ?? [];
  return (
    <Loaded from={loading}>
      {(run) => (
        <div class="stack tight">
          {steps.map((step) => (
            <AnswerStep key={step.id} step={step} />
          ))}
          {atWork.slice(0, MAX_FOLLOWED).map(({ id }) => (
            <Delegation key={id} runId={id} askedAbove={askedAbove ?? run.waitingDelegate} />
          ))}
          {text && <Markdown text={text} />}
          {!isOpen(run) && run.summary && run.summary.trim() !== steps.at(-1)?.text?.trim() && (
            <Markdown text={run.summary} />
          )}
          {run.pending && runId !== askedAbove && <Approval key={run.pending.step} run={run} pending={run.pending} />}
          {run.waitingDelegate && !askedAbove && (
            <DelegatesApproval key={run.waitingDelegate} id={run.waitingDelegate} />
          )}
          <Failure problem={stop.problem} />
          <small class="cluster">
            {run.status === 'running' && !run.waitingDelegate ? (
              <span class="working">
                <LoaderCircle /> Working…
              </span>
            ) : (
              run.status !== 'done' && <RunBadge run={run} />
            )}
            <a href={runPage(run.id)}>{idOf(run.agent ?? 'The agent')}’s run</a>
            {isOpen(run) && run.mayAct && (
              <button type="button" class="link" onClick={() => stop.run(() => post(runApi(run.id, '/cancel')))}>
                Stop
              </button>
            )}
          </small>
        </div>
      )}
    </Loaded>
  );
}

function AnswerStep({ step }: { step: Step }): VNode | null {
  if (step.kind === 'model') return step.text ? <Markdown text={step.text} /> : null;
  if (step.kind !== 'tool') return null;
  const shown = step.tool === 'NavigateTo' && NAVIGATION.exec(step.text ?? '')?.[1];
  if (shown) return <Embed written={shown} />;
  return (
    <>
      <StepDetails step={step} />
      {step.childRun && <Delegation runId={step.childRun} />}
    </>
  );
}

function Delegation(props: AnswerProps): VNode {
  return (
    <div class="delegation">
      <Answer {...props} />
    </div>
  );
}
