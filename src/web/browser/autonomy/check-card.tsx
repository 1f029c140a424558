import { Check } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Card } from '../../../review/card.js';
import type { Run } from '../../../runs/run-schema.js';
import { runPage } from '../addresses.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useKept } from '../api/use-kept.js';
import { Findings } from '../review/findings.js';
import { MarkedMail } from '../review/marked-mail.js';
import { useCard, useEdits, type HeldCard } from '../review/use-card.js';
import { useDeliberate } from '../review/use-keys.js';
import { runApi } from '../run/use-run.js';
import { Failure, Loaded } from '../ui/states.js';
import { TextField } from '../ui/text-field.js';

interface Props {
  id: string;
  onDone: (run: Run, outcome?: string) => void;
}

export function CheckCard({ id, onDone }: Props): VNode {
  const held = useCard(id);
  return <Loaded from={held}>{(card) => <CardView card={card} held={held} onDone={onDone} />}</Loaded>;
}

function CardView({ card, held, onDone }: Omit<Props, 'id'> & { card: Card; held: HeldCard }): VNode {
  const { run, sent = [] } = card;
  const edits = useEdits(card, held.reload);
  const [lit, setLit] = useState<string[]>([]);
  const [note, keepNote] = useKept<string>(`check/${run.id}`);
  const action = useAction();
  // The second click of a double one must not answer the next card.
  const { isReady } = useDeliberate(run.id);
  const isPaused = !isReady || action.busy;
  const give = (verdict: 'right' | 'wrong'): void =>
    action.run(async () => {
      await post(runApi(run.id, '/check'), { verdict, note });
      keepNote(undefined);
      onDone(run, verdict === 'right' ? 'Right' : 'Wrong, and needs a person');
    });

  return (
    <article class="review-card stack" aria-label={`Check of ${run.title}`}>
      <div class="spread">
        <h3>{run.title}</h3>
        <a href={runPage(run.id)}>Open the run</a>
      </div>
      <div class="side-by-side">
        <div class="stack">
          <MarkedMail card={card} lit={lit} />
          {sent.map(({ path, to, body }) => (
            <div key={path} class="card padded stack tight">
              <strong>Sent to {to}</strong>
              <p class="text">{body}</p>
            </div>
          ))}
        </div>
        <Findings card={card} edits={edits} onLight={setLit} />
      </div>
      <footer class="stack tight">
        <Failure problem={action.problem} />
        {run.spotCheck === 'open' && run.mayAct ? (
          <>
            <TextField label="If it was wrong, say how" value={note} onInput={(text) => keepNote(text || undefined)} />
            <div class="cluster">
              <button type="button" class="primary" disabled={isPaused} onClick={() => give('right')}>
                <Check /> It was right
              </button>
              <button type="button" disabled={isPaused || !note?.trim()} onClick={() => give('wrong')}>
                It was wrong
              </button>
            </div>
          </>
        ) : (
          <div>
            <button type="button" onClick={() => onDone(run)}>
              Move on
            </button>{' '}
            <small class="muted">{standingOf(run)}</small>
          </div>
        )}
      </footer>
    </article>
  );
}

function standingOf({ spotCheck, spotChecked }: Run): string {
  if (spotChecked) return `${spotChecked.by} found it ${spotCheck}.`;
  return spotCheck ? 'You may read this. An Editor checks it.' : 'This run does not await a check.';
}
