import { plural } from '../../../common/plural.js';
import { sourceInWords } from '../../../hindsight/source-words.js';
import type { VNode } from 'preact';
import type { Why as Explanation } from '../../../hindsight/reports.js';
import { fileChangesInWords } from '../../../mesh/file-changes.js';
import { encodePath, runPage } from '../addresses.js';
import { useIsEditor } from '../api/lookups.js';
import { useGet } from '../api/use-load.js';
import { formatMoment, humanise, OPERATIONS } from '../format.js';
import { RunsOf } from '../inbox/runs-of.js';
import { proposalsPage } from '../proposals/addresses.js';
import { Loaded } from '../ui/states.js';
import { PassageLink } from '../search/passages.js';
import { Facts } from '../ui/value.js';
import { VersionLinks } from '../ui/version-links.js';

type Version = Explanation['versions'][number];

export function Why({ path }: { path: string }): VNode {
  return (
    <>
      <Loaded from={useGet<Explanation>(`/api/why/${encodePath(path)}`)}>
        {({ versions }) =>
          versions
            .toReversed()
            .map((version) => (
              <Cause
                key={`${version.path} ${version.version}`}
                of={version}
                showsPath={versions.some(({ moved }) => moved)}
              />
            ))
        }
      </Loaded>
      <RunsOf title="Runs and chats that read it" filter={{ read: path }} />
    </>
  );
}

function Cause({ of, showsPath }: { of: Version; showsPath: boolean }): VNode {
  const { path, version, operation, moved, at, by, fields, run, undoOf, rules, sources = [], review } = of;
  const facts: [string, VNode | string][] = [];
  if (run) facts.push(['Because of', <a href={runPage(run.id)}>{run.title}</a>]);
  if (run?.sender) facts.push(['Sender', run.sender]);
  if (undoOf) facts.push(['Because of', <a href={runPage(undoOf)}>The undo of a run</a>]);
  if (of.proposal) facts.push(['Because of', <FromProposal {...of.proposal} />]);
  if (of.withdrawal) facts.push(['Because of', of.withdrawal]);
  if (!run) facts.push([of.proposal ? 'Accepted by' : 'By', by]);
  if (showsPath) facts.push([moved && operation === 'create' ? 'To' : 'At', path]);
  if (sources.length > 0) {
    const lines = sources.map((source) => (
      <li key={source.field}>{sourceInWords({ ...source, field: humanise(source.field) })}</li>
    ));
    facts.push(['Values', <ul class="values">{lines}</ul>]);
  } else if (fields.length > 0) facts.push(['Fields', fields.map(humanise).join(', ')]);
  if (of.files) facts.push(['Files', fileChangesInWords(of.files).join('; ')]);
  if (of.passages)
    facts.push([
      'Answered from',
      <>
        {of.passages.map((passage, at) => (
          <PassageLink key={at} passage={passage} />
        ))}
      </>,
    ]);
  if (review)
    facts.push(['Review', review.by ? `${humanise(review.state)} by ${review.by}` : 'Nobody has confirmed it']);
  if (rules.length > 0) facts.push(['Under the rules', <Rules rules={rules} />]);
  const approvers = run?.approvals.filter(({ approved }) => approved).map((approval) => approval.by) ?? [];
  if (approvers.length > 0) facts.push(['Approved by', approvers.join(', ')]);
  if (run?.undone) facts.push(['Undone by', `${run.undone.by}, ${formatMoment(run.undone.at)}`]);
  return (
    <section class="card padded stack">
      <div class="cluster">
        <h2>
          {moved ? 'Moved' : OPERATIONS[operation]} in version {version}
        </h2>
        <span class="muted">{formatMoment(at)}</span>
      </div>
      <Facts facts={facts} />
    </section>
  );
}

function FromProposal({ id, reason, mails, fixes, breaks }: NonNullable<Version['proposal']>): VNode {
  return (
    <>
      <p>
        {useIsEditor() ? <a href={proposalsPage({ id })}>A proposal</a> : 'A proposal'} from {plural(mails, 'mail')}.
        Rehearsed, it fixed {fixes} and broke {breaks}.
      </p>
      <p class="text muted">{reason}</p>
    </>
  );
}

/** A run also reads the agents and skills that it could use. Those are folded away. */
function Rules({ rules }: Pick<Version, 'rules'>): VNode {
  const general = rules.filter(({ path }) => /(^|\/)(Agent|Skill|NodeType)\//.test(path));
  return (
    <>
      <VersionLinks to={rules.filter((rule) => !general.includes(rule))} />
      {general.length > 0 && (
        <details class="fold">
          <summary>Agents, skills and types</summary>
          <VersionLinks to={general} />
        </details>
      )}
    </>
  );
}
