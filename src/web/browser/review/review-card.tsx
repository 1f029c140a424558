import { Check } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Card, Verdict } from '../../../review/card.js';
import { isReleased } from '../../../review/card-edits.js';
import type { Run } from '../../../runs/run-schema.js';
import { nodePage, runPage } from '../addresses.js';
import { useAction } from '../api/use-action.js';
import { humanise } from '../format.js';
import { Due } from '../inbox/due.js';
import { RunAttention } from '../run/run-attention.js';
import { RunBadge } from '../run/run-status.js';
import { Assignee, NoteRows } from '../run/teamwork.js';
import { Badge } from '../ui/layout.js';
import { Failure, Loaded, Notice } from '../ui/states.js';
import { Cautions } from './cautions.js';
import { Findings } from './findings.js';
import { KeyButton } from './key-button.js';
import { MailBoxes } from './mail-boxes.js';
import { MarkedMail } from './marked-mail.js';
import { awaitsReview, mayReview, waitsOnlyForReview } from './queue.js';
import { RefuseDialog } from './refuse-dialog.js';
import { ReplyBox } from './reply-box.js';
import { useCard, useEdits, type HeldCard } from './use-card.js';
import { useDeliberate, useKeys } from './use-keys.js';

interface Props {
  id: string;
  /** The person asked for this card, so it gets the focus. */
  isChosen: boolean;
  /** They have finished with the run, which is given as they saw it. */
  onDone: (seen: Run, outcome?: string) => void;
}

export function ReviewCard({ id, ...props }: Props): VNode {
  const held = useCard(id);
  return <Loaded from={held}>{(card) => <CardView card={card} held={held} {...props} />}</Loaded>;
}

function CardView({ card, held, isChosen, onDone }: Omit<Props, 'id'> & { card: Card; held: HeldCard }): VNode {
  const { run, stamp, warnings } = card;
  const isOpen = mayReview(run);
  const edits = useEdits(card, held.reload);
  const action = useAction();
  const [lit, setLit] = useState<string[]>([]);
  const [warnedOf, setWarnedOf] = useState<string>();
  const [stage, setStage] = useState<'refusing' | 'refused' | 'held back'>();
  const { isReady, press } = useDeliberate(`${stamp} ${stage}`);
  const root = useRef<HTMLElement>(null);
  const focus = (): void => root.current?.focus({ preventScroll: true });
  useLayoutEffect(() => void (isChosen && focus()), []);

  function confirm(): void {
    const element = root.current;
    if (!press() || !element) return;
    const { top, bottom } = element.getBoundingClientRect();
    if (Math.min(bottom, innerHeight) - Math.max(top, 0) < Math.min(bottom - top, innerHeight) / 3)
      return element.scrollIntoView();
    if (![...element.querySelectorAll<HTMLInputElement>('.finding input')].every((input) => input.reportValidity()))
      return;
    if (warnings.length > 0 && warnedOf !== stamp) return setWarnedOf(stamp);
    focus();
    action.run(async () => {
      const after = await edits.confirm();
      if (!isReleased(after)) return setStage('held back');
      onDone(run, `${humanise(after.review ?? '')}${after.needsPerson ? ', but needs a person' : ''}`);
    });
  }

  function refuse(details: Pick<Verdict, 'purpose' | 'note'>): void {
    setStage(undefined);
    action.run(async () => {
      await edits.refuse(details);
      if (details.purpose) return onDone(run, `Handled again as ${details.purpose}`);
      setStage('refused');
      await held.reload();
    });
  }

  const editReply = (): void => root.current?.querySelector<HTMLElement>('.reply-box textarea')?.focus();
  const keys = isOpen
    ? { Enter: confirm, e: hasDraft(card) ? editReply : undefined, r: () => setStage('refusing') }
    : {};
  useKeys(action.busy ? {} : keys, root);

  return (
    <article ref={root} class="review-card stack" tabIndex={-1} aria-label={`Review of ${run.title}`}>
      <div class="spread">
        <div class="cluster">
          <h3>{run.title}</h3>
          {run.urgent && <Badge tone="bad">Urgent</Badge>}
          <Due run={run} />
          {(!awaitsReview(run) || run.status !== 'done') && <RunBadge run={run} />}
        </div>
        <div class="cluster">
          <Assignee run={held.latestRun ?? run} />
          {run.case && <a href={nodePage(run.case)}>Open the case</a>}
          <a href={runPage(run.id)}>Open the run</a>
        </div>
      </div>
      {isOpen && <Cautions card={card} />}
      <NoteRows run={held.latestRun ?? run} />
      <Standing run={run} wasJustRefused={stage === 'refused'} />
      <fieldset class="side-by-side" disabled={action.busy}>
        <div class="stack">
          <MarkedMail card={card} lit={lit} />
          <ReplyBox card={card} edits={edits} />
          <MailBoxes card={card} edits={edits} />
          {isOpen && <Outlook card={card} />}
        </div>
        <Findings card={card} edits={edits} onLight={setLit} />
      </fieldset>
      <footer class="stack tight">
        <Failure problem={action.problem} />
        {stage === 'held back' && run.needsPerson && !isReleased(run) && (
          <Notice tone="warn">Your values are saved, but nothing was sent. {run.pending?.reason ?? run.summary}</Notice>
        )}
        {isOpen && warnedOf === stamp && <Notice tone="warn">{warnings.join(' ')} Press again to confirm.</Notice>}
        {held.isOutdated && !action.busy && (
          <Notice tone="info">
            This card has changed since you opened it.{' '}
            <button type="button" class="link" onClick={() => action.run(held.reload)}>
              Show it as it is now
            </button>
          </Notice>
        )}
        {isOpen ? (
          <div class="cluster">
            <KeyButton class="primary" shortcut="Enter" isPaused={!isReady || action.busy} onPress={confirm}>
              <Check /> {warnedOf === stamp ? 'Confirm anyway' : confirmLabelOf(card)}
            </KeyButton>
            {keys.e && (
              <KeyButton class="wide-only" shortcut="e" onPress={keys.e}>
                Edit the reply
              </KeyButton>
            )}
            <KeyButton shortcut="r" onPress={action.busy ? undefined : keys.r}>
              Refuse
            </KeyButton>
            <small class="key-hint">
              In a field, <kbd>Ctrl</kbd> <kbd>Enter</kbd> confirms and <kbd>Esc</kbd> leaves it
            </small>
          </div>
        ) : (
          <div>
            <button type="button" onClick={() => onDone(run)}>
              Move on
            </button>{' '}
            {awaitsReview(run) && <small class="muted">You may read this. An Editor confirms it.</small>}
          </div>
        )}
      </footer>
      {stage === 'refusing' && (
        <RefuseDialog purposes={card.purposes} onRefuse={refuse} onClose={() => setStage(undefined)} />
      )}
    </article>
  );
}

const hasDraft = ({ reply, mails }: Card): boolean => reply !== undefined || mails.length > 0;

const confirmLabelOf = (card: Card): string => (hasDraft(card) && card.canSend ? 'Confirm and send' : 'Confirm');

/** Where the run stands, unless it simply waits for this review. */
function Standing({ run, wasJustRefused }: { run: Run; wasJustRefused: boolean }): VNode | null {
  if (run.status === 'running' && !run.needsPerson) return <Notice tone="info">This mail is being handled.</Notice>;
  if (!awaitsReview(run)) return <RunAttention run={run} focusesAnswer={wasJustRefused} />;
  if (run.pending) return waitsOnlyForReview(run) ? null : <RunAttention run={run} />;
  return run.needsPerson ? <Notice tone="warn">This mail also needs a person. {run.summary}</Notice> : null;
}

function Outlook({ card: { reasons, next } }: { card: Card }): VNode {
  const lists = { 'When you confirm': next, 'Why it is reviewed': reasons };
  return (
    <div class="pair outlook">
      {Object.entries(lists).map(
        ([title, lines]) =>
          lines.length > 0 && (
            <div key={title}>
              <h3>{title}</h3>
              <ul class="muted">
                {lines.map((line) => (
                  <li key={line}>{line}</li>
                ))}
              </ul>
            </div>
          ),
      )}
    </div>
  );
}
