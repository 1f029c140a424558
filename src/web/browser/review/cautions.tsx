import type { VNode } from 'preact';
import type { Card } from '../../../review/card.js';
import { reviewPage } from '../addresses.js';
import { Notice } from '../ui/states.js';

/** What a person must know before the reply goes, wherever they can send it. */
export function Cautions({ card: { warnings, after } }: { card: Card }): VNode {
  return (
    <>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {after.map(({ id, title }) => (
        <Notice key={id} tone="info">
          It builds on another run. First review <a href={reviewPage(id)}>{title}</a>.
        </Notice>
      ))}
    </>
  );
}
