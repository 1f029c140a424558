import { Pin, PinOff } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Run } from '../../../runs/run-schema.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { Section } from '../ui/layout.js';
import { Failure } from '../ui/states.js';
import { runApi } from './use-run.js';

export function Example({ run: { id, isExample, pinned = false, mayAct } }: { run: Run }): VNode | null {
  const action = useAction();
  if (!isExample && !pinned) return null;
  return (
    <Section title={pinned ? 'Pinned example' : 'Example'} aside={<a href="/_runs?pinned=true">All pinned examples</a>}>
      <p class="muted">
        {isExample
          ? 'A person has said what is right for this mail, so edits to the rules are tried on it. '
          : 'Its review no longer stands, so edits to the rules are not tried on it. '}
        A pinned mail is tried first, and is kept when its mailbox deletes old mail. Erasing its sender still removes
        it.
      </p>
      <Failure problem={action.problem} />
      {mayAct && (
        <div>
          <button
            type="button"
            disabled={action.busy}
            onClick={() => action.run(() => post(runApi(id, '/pin'), { pinned: !pinned }))}
          >
            {pinned ? <PinOff /> : <Pin />} {pinned ? 'Unpin' : 'Pin'}
          </button>
        </div>
      )}
    </Section>
  );
}
