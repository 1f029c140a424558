import { ExternalLink } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { plural } from '../../../common/plural.js';
import { idOf } from '../../../mesh/paths.js';
import { BUILT_IN } from '../../../providers/model.js';
import type { Card } from '../../../review/card.js';
import type { Run, Step } from '../../../runs/run-schema.js';
import { nodePage, runPage } from '../addresses.js';
import { useGet } from '../api/use-load.js';
import { formatCost, formatMoment, formatSeconds, humanise } from '../format.js';
import { Due } from '../inbox/due.js';
import { RunsOf } from '../inbox/runs-of.js';
import { Conversation } from '../mail/conversation.js';
import { NotSent, useEditedReply } from '../mail/typed.js';
import { Markdown } from '../markdown/markdown.js';
import { cardApi } from '../review/use-card.js';
import { Badge, PageHeader, Section } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { Facts } from '../ui/value.js';
import { Example } from './example.js';
import { PathPicture } from './path-picture.js';
import { RunActions } from './run-actions.js';
import { RunAttention } from './run-attention.js';
import { ReviewBadge, RunBadge } from './run-status.js';
import { StepList } from './step-list.js';
import { Assignee, Notes } from './teamwork.js';
import { CHECK_MS, useRun } from './use-run.js';

export function RunPage({ id }: { id: string }): VNode {
  return <RunView key={id} id={id} />;
}

function RunView({ id }: { id: string }): VNode {
  const { run: loading, steps, text } = useRun(id);
  const { answer } = useLocation().query;
  return (
    <Loaded from={loading}>
      {(run) => (
        <>
          <PageHeader title={run.title} trail={trailOf(run)} actions={<RunActions run={run} />}>
            <RunBadge run={run} />
            <ReviewBadge run={run} />
            {run.refusedCalls > 0 && <Badge tone="bad">{plural(run.refusedCalls, 'refused call')}</Badge>}
            <span>{run.sender ?? run.startedBy}</span>
            {run.forwardedBy && <span>Forwarded by {run.forwardedBy}</span>}
            <span>{formatMoment(run.createdAt)}</span>
            <Due run={run} />
            <Assignee run={run} />
          </PageHeader>
          <RunAttention run={run} focusesAnswer={answer !== undefined} />
          <OvertakenEdit id={id} />
          <div class="side-by-side">
            <div class="stack loose">
              <Section title={run.email ? 'Conversation' : 'Answer'}>
                {run.email && run.thread ? (
                  <Conversation threadPath={run.thread} current={run.email} />
                ) : (
                  <div class="card padded">
                    <Markdown text={run.summary ?? (text || 'No answer yet.')} />
                  </div>
                )}
              </Section>
              {run.relatedThread && (
                <Section title="The thread that it refers to">
                  <Conversation threadPath={run.relatedThread} />
                </Section>
              )}
              <Notes run={run} />
              <Example run={run} />
              <Section title="Details" aside={<TemporalLink url={run.temporalUrl} />}>
                <RunFacts run={run} />
              </Section>
            </div>
            <Section title="Path through the mesh">
              <PathPicture run={run} steps={steps} />
            </Section>
          </div>
          {steps.some(startsRuns) && <RunsOf title="Runs that it started" filter={{ parent: id }} />}
          {steps.length > 0 && (
            <details class="fold">
              <summary>Every step in full</summary>
              <StepList steps={steps.filter((step) => step.kind !== 'model' || step.text || step.model)} />
            </details>
          )}
        </>
      )}
    </Loaded>
  );
}

/** The person's edit of a draft that someone else has sent or withdrawn. */
function OvertakenEdit({ id }: { id: string }): VNode | null {
  const typed = useEditedReply(id);
  const card = useGet<Card>(typed[0] ? cardApi(id) : undefined, { everyMs: CHECK_MS }).data;
  return card && !card.reply ? <NotSent typed={typed} /> : null;
}

const startsRuns = ({ childRun, tool = '' }: Step): boolean =>
  childRun !== undefined || ['StartRun', 'ImportRecords'].includes(tool);

function trailOf({ parent, case: path }: Run): { href: string; name: string }[] {
  return [
    { href: '/', name: 'Inbox' },
    ...(path ? [{ href: nodePage(path), name: idOf(path) }] : []),
    ...(parent ? [{ href: runPage(parent), name: 'The run that started it' }] : []),
  ];
}

function TemporalLink({ url }: { url?: string }): VNode | null {
  if (!url) return null;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      Open in Temporal <ExternalLink />
    </a>
  );
}

function RunFacts({
  run: { purposes = [], agent, engine, models, usage, createdAt, finishedAt, approvals },
}: {
  run: Run;
}): VNode {
  const tokens = usage.inputTokens + usage.cacheReadTokens + usage.outputTokens;
  const decisions = approvals.map(({ tool, approved, by, at, note }): [string, string] => [
    `${approved ? 'Approved' : 'Rejected'}: ${tool}`,
    `${by}, ${formatMoment(at)}${note ? `: ${note}` : ''}`,
  ]);
  return (
    <Facts
      facts={[
        ['Purposes', purposes.map(humanise).join(', ') || '–'],
        ['Agent', agent ? <a href={nodePage(agent)}>{idOf(agent)}</a> : '–'],
        ['Engine', engine === BUILT_IN ? 'Built-in' : (models?.join(', ') ?? engine)],
        ['Time', finishedAt ? formatSeconds((Date.parse(finishedAt) - Date.parse(createdAt)) / 1000) : 'Not finished'],
        ['Cost', `${formatCost(usage.costUsd)}${tokens > 0 ? ` for ${plural(tokens, 'token')}` : ''}`],
        ...decisions,
      ]}
    />
  );
}
