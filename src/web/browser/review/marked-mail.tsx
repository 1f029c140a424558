import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Card } from '../../../review/card.js';
import { valuesOf } from '../../../review/card-edits.js';
import { Letter } from '../mail/letter.js';
import { placesOf, stretchesOf } from './highlights.js';

/** A longer quote would colour the whole mail, so it shows only while it is lit. */
const LONGEST_MARK = 80;

/** The thread, with the words that values came from marked in it. `lit` are those of the value in hand. */
export function MarkedMail({ card, lit }: { card: Card; lit: string[] }): VNode {
  const sources = valuesOf(card).flatMap(({ source }) => (source?.words && !source.file ? [source.words] : []));
  const marked = sources.filter((words) => words.length <= LONGEST_MARK);
  const quotes = useMemo(() => [...new Set([...sources, ...card.requests.flatMap(({ words }) => words)])], [card]);
  const thread = useRef<HTMLDivElement>(null);

  // Only the mail's own box scrolls, so the page stays where it is.
  useLayoutEffect(() => {
    const mark = [...(thread.current?.querySelectorAll<HTMLElement>('.mail-text .lit') ?? [])].at(-1);
    const box = mark?.closest<HTMLElement>('.mail-text');
    if (!mark || !box) return;
    const top = mark.offsetTop - box.scrollTop;
    if (top < 0 || top + mark.offsetHeight > box.clientHeight) box.scrollTop = mark.offsetTop - box.clientHeight / 3;
  }, [lit.join()]);

  return (
    <div ref={thread} class="stack">
      {card.mail.map((mail, index) => {
        const isInbound = mail.direction === 'Inbound';
        const shown = { quotes: isInbound ? quotes : [], marked, lit };
        const isSource = isInbound && sources.some((words) => placesOf(words, mail.body).length > 0);
        return (
          <Letter key={mail.path} mail={mail} isOpen={isSource || index === card.mail.length - 1}>
            {mail.subject && (
              <strong>
                <Marked text={mail.subject} {...shown} />
              </strong>
            )}
            <p class="text mail-text" tabIndex={0}>
              <Marked text={mail.body.trim()} {...shown} />
            </p>
          </Letter>
        );
      })}
    </div>
  );
}

function Marked({
  text,
  quotes,
  marked,
  lit,
}: { text: string } & Record<'quotes' | 'marked' | 'lit', string[]>): VNode {
  return (
    <>
      {useMemo(() => stretchesOf(text, quotes), [text, quotes]).map(({ text: stretch, words }) => {
        if (words.some((quote) => lit.includes(quote))) return <mark class="lit">{stretch}</mark>;
        return words.some((quote) => marked.includes(quote)) ? <mark>{stretch}</mark> : stretch;
      })}
    </>
  );
}
