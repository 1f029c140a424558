import type { VNode } from 'preact';
import { useKept } from '../api/use-kept.js';
import { Notice } from '../ui/states.js';

type Typed = ReturnType<typeof useKept<string>>;

/** A person's edit of a run's draft, or of a reply that has no run. Every page that shows the draft shares it. */
export const useEditedReply = (runOrPath: string): Typed => useKept(`reply/${runOrPath}`);

/** A person's own answer to a mail that was handed over. */
export const useAnswer = (runId: string): Typed => useKept(`answer/${runId}`);

/** Shows what a person had typed when someone else dealt with the mail. */
export function NotSent({ typed: [text, keep] }: { typed: Typed }): VNode | null {
  if (!text) return null;
  return (
    <Notice tone="warn">
      <strong>What you typed was not sent.</strong>{' '}
      <button type="button" class="link" onClick={() => keep(undefined)}>
        Drop it
      </button>
      <p class="text">{text}</p>
    </Notice>
  );
}
