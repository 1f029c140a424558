// Every text of a proposal may come from a stranger's mail, so all of it is drawn as plain text.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../../common/plural.js';
import type { Decline, Proposal } from '../../../learning/proposals/reports.js';
import { nodePage, runPage } from '../addresses.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { formatMoment } from '../format.js';
import { stretchesOf } from '../review/highlights.js';
import { Age, Badge } from '../ui/layout.js';
import { MailLinks } from '../ui/mail-links.js';
import { Failure, Notice } from '../ui/states.js';
import { proposalApi } from './addresses.js';
import { AcceptDialog, DeclineDialog } from './decision-dialogs.js';

type Source = Proposal['sources'][number];

export function ProposalCard({ proposal }: { proposal: Proposal }): VNode {
  const { id, status, path, where, reason, createdAt } = proposal;
  const [asking, setAsking] = useState<{ to: 'accept' | 'decline'; only?: Source }>();
  const action = useAction();
  const isReady = status === 'ready';
  const isThere = status === 'accepted' || !where.startsWith('a new purpose');
  const close = (): void => setAsking(undefined);
  function decide(verb: 'accept' | 'decline', body?: Decline): void {
    close();
    action.run(() => post(proposalApi(id, `/${verb}`), body));
  }
  return (
    <article class="card padded stack proposal" aria-label={`Proposal for ${path}`}>
      <div class="spread">
        <h2>
          {isThere ? <a href={nodePage(path)}>{path}</a> : path}: {where}
        </h2>
        <Age of={createdAt} />
      </div>
      <div class="stack tight">
        <small>Reason</small>
        <p>{reason}</p>
      </div>
      <Edit {...proposal} />
      {status !== 'rehearsing' && <Effect {...proposal} />}
      <Origin {...proposal} onLeaveOut={isReady ? (only) => setAsking({ to: 'decline', only }) : undefined} />
      <Failure problem={action.problem} />
      {isReady ? (
        <div class="cluster">
          <button
            type="button"
            class="primary"
            disabled={action.busy}
            onClick={() => (proposal.breaks > 0 ? setAsking({ to: 'accept' }) : decide('accept'))}
          >
            Accept
          </button>
          <button type="button" disabled={action.busy} onClick={() => setAsking({ to: 'decline' })}>
            Decline
          </button>
        </div>
      ) : (
        <Outcome {...proposal} />
      )}
      {asking?.to === 'accept' && (
        <AcceptDialog proposal={proposal} onAccept={() => decide('accept')} onClose={close} />
      )}
      {asking?.to === 'decline' && (
        <DeclineDialog only={asking.only} onDecline={(body) => decide('decline', body)} onClose={close} />
      )}
    </article>
  );
}

function Edit({ removes, adds, sources }: Proposal): VNode {
  const stretches = stretchesOf(adds, [...new Set(sources.flatMap(({ words }) => words))]);
  const mailsWith = (passages: string[]): string =>
    sources
      .filter(({ words }) => words.some((one) => passages.includes(one)))
      .map(({ title, sender }) => (sender ? `${title} (${sender})` : title))
      .join(', ');
  return (
    <div class="stack tight proposed-edit">
      {removes && (
        <>
          <small>Removes</small>
          <del class="text">{removes}</del>
        </>
      )}
      <small>Adds</small>
      <ins class="text">
        {stretches.map(({ text, words }) =>
          words.length > 0 ? <mark title={`Stands in: ${mailsWith(words)}`}>{text}</mark> : text,
        )}
      </ins>
    </div>
  );
}

function Effect({ fixes, breaks, changes, tried, fixed, broken, changed, notComparable }: Proposal): VNode | null {
  if (tried + notComparable.length === 0) return null;
  return (
    <>
      <p>
        <strong class={breaks > 0 ? 'fault' : undefined}>
          Fixes {fixes}, breaks {breaks} of {plural(tried, 'past mail')}.
        </strong>{' '}
        {changes > 0 && `${plural(changes, 'other')} would come out differently.`}
      </p>
      <MailLinks
        lists={[
          { label: 'Breaks', mails: broken, count: breaks },
          { label: 'Changes', mails: changed, count: changes },
          { label: 'Not comparable', mails: notComparable },
          { label: 'Fixes', mails: fixed, count: fixes },
        ]}
      />
    </>
  );
}

function Origin({ wordedBy, sources, onLeaveOut }: Proposal & { onLeaveOut?: (source: Source) => void }): VNode {
  const isBorrowed = sources.some(({ words }) => words.length > 0);
  return (
    <>
      <h3>Where the words came from</h3>
      <p class="muted">
        Worded by {wordedBy}.{' '}
        {isBorrowed && 'The marked words stand in mail, which anybody can send. Read them before they become a rule.'}
        {sources.length === 0 && 'No mail that you may read is on record for it.'}
      </p>
      {sources.length > 0 && (
        <ul class="rows">
          {sources.map((source) => (
            <li key={source.runId} class="stack tight source">
              <div class="spread">
                <span>
                  <a href={runPage(source.runId)}>
                    <bdi>{source.title}</bdi>
                  </a>{' '}
                  {source.sender && <span class="muted">from {source.sender}</span>}
                </span>
                {onLeaveOut && sources.length > 1 && (
                  <button type="button" class="link" onClick={() => onLeaveOut(source)}>
                    Leave out
                  </button>
                )}
              </div>
              {source.doubt && (
                <p>
                  <Badge tone="warn">Sender in doubt</Badge> {source.doubt}
                </p>
              )}
              {source.words.map((words, at) => (
                <small key={at}>
                  <mark>{words}</mark>
                </small>
              ))}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function Outcome({ status, path, decided, version, dropped }: Proposal): VNode {
  const signed = decided && `by ${decided.by}, ${formatMoment(decided.at)}`;
  if (status === 'rehearsing') return <Notice tone="info">It is being rehearsed. You can decide after that.</Notice>;
  if (status === 'dropped') return <Notice tone="neutral">Dropped. {dropped}</Notice>;
  if (status === 'declined') {
    return (
      <Notice tone="neutral">
        Declined {signed}. <span class="text">{decided?.note}</span>
      </Notice>
    );
  }
  return (
    <Notice tone="good">
      Accepted {signed}
      {version && `, as version ${version}`}. <a href={nodePage(path, { tab: 'history' })}>The rule's history</a> can
      take it back.
    </Notice>
  );
}
