import type { MarkedToken, Token, Tokens } from 'marked';
import { h, type ComponentChildren, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { isOwnFile } from '../addresses.js';
import { Scroller } from '../ui/layout.js';
import { Link } from './link.js';
import { tokensOf, type Reference } from './references.js';

interface Props {
  text: string;
  /** The node that relative paths start from. */
  from?: string;
  /** Draws a `@@path`. Without it, that is a link. */
  embed?: (written: string) => VNode;
}

type Context = Omit<Props, 'text'>;

/** Builds elements from the parser's tokens, so no text ever becomes HTML. */
export function Markdown({ text, ...context }: Props): VNode {
  const tokens = useMemo(() => tokensOf(text), [text]);
  return <div class="prose">{drawAll(tokens, context)}</div>;
}

function drawAll(tokens: Token[], context: Context): ComponentChildren {
  return tokens.map((token) => draw(token as MarkedToken | Reference, context));
}

function draw(token: MarkedToken | Reference, context: Context): ComponentChildren {
  const inner = 'tokens' in token && token.tokens ? drawAll(token.tokens, context) : undefined;
  switch (token.type) {
    case 'heading':
      // The page's own title is the only first-level heading.
      return h(`h${Math.max(token.depth, 2)}`, { id: anchorOf(token.text), class: `depth-${token.depth}` }, inner);
    case 'paragraph':
      return <div class="paragraph">{inner}</div>;
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
    case 'br':
    case 'hr':
      return h(token.type, null, inner);
    case 'list':
      return h(token.ordered ? 'ol' : 'ul', { start: token.start || undefined }, drawAll(token.items, context));
    case 'list_item':
      return <li>{inner}</li>;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'code':
      return <pre tabIndex={0}>{token.text}</pre>;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'table':
      return drawTable(token, context);
    case 'link':
      return (
        <Link to={token.href} from={context.from}>
          {inner}
        </Link>
      );
    case 'image':
      if (isOwnFile(token.href)) return <img src={token.href} alt={token.text} />;
      return (
        <Link to={token.href} from={context.from}>
          Picture: {token.text || token.href}
        </Link>
      );
    case 'reference':
      if (token.embeds && context.embed) return context.embed(token.path);
      return (
        <Link to={`@${token.path}`} from={context.from}>
          {token.path.replace(/^\/|\/$/g, '')}
        </Link>
      );
    case 'text':
    case 'escape':
      return inner ?? withoutEntities(token.text);
    case 'html':
      return token.raw;
    default:
      return null;
  }
}

function drawTable({ header, rows }: Tokens.Table, context: Context): VNode {
  const drawRow = (tag: string, cells: Tokens.TableCell[]): VNode => (
    <tr>{cells.map(({ tokens, align }) => h(tag, { class: align ?? undefined }, drawAll(tokens, context)))}</tr>
  );
  return (
    <Scroller>
      <table>
        <thead>{drawRow('th', header)}</thead>
        <tbody>{rows.map((row) => drawRow('td', row))}</tbody>
      </table>
    </Scroller>
  );
}

function anchorOf(heading: string): string {
  return `section-${heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} -]/gu, '')
    .replaceAll(' ', '-')}`;
}

function withoutEntities(text: string): string {
  return text.replace(/&#?\w+;/g, (entity) => new DOMParser().parseFromString(entity, 'text/html').body.textContent);
}
