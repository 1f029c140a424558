import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { Passage } from '../../../mesh/passage.js';
import { placeOfPassage, withoutHeading } from '../../../mesh/passages/wording.js';
import { Markdown } from '../markdown/markdown.js';
import { PassageLink } from '../search/passages.js';

interface Props {
  title: string;
  passages: Passage[];
  /** Gets a passage as plain text, with where it stands. */
  onQuote?: (quotation: string) => void;
}

/** Passages of the team's own documents. */
export function Sources({ title, passages, onQuote }: Props): VNode | null {
  if (passages.length === 0) return null;
  return (
    <section class="sources" aria-label={title}>
      <h3>{title}</h3>
      <ul class="passages">
        {passages.map((passage) => (
          <Source key={`${passage.path} ${passage.file} ${passage.index}`} passage={passage} onQuote={onQuote} />
        ))}
      </ul>
    </section>
  );
}

function Source({ passage, onQuote }: Pick<Props, 'onQuote'> & { passage: Passage }): VNode {
  const body = useRef<HTMLDivElement>(null);
  const place = placeOfPassage(passage);
  // As it is drawn, since a mail cannot show Markdown.
  const quote = (): void => onQuote?.(`“${body.current?.innerText.trim()}”\n(${place})`);
  return (
    <li>
      <div class="spread">
        <PassageLink passage={passage} />
        {onQuote && (
          <button type="button" aria-label={`Quote ${place}`} onClick={quote}>
            Quote
          </button>
        )}
      </div>
      <div ref={body}>
        <Markdown text={withoutHeading(passage)} />
      </div>
    </li>
  );
}
