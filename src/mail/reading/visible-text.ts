import { load, type CheerioAPI } from 'cheerio/slim';
import { compile } from 'html-to-text';

type Root = ReturnType<CheerioAPI['root']>[number];
type HtmlNode = Root['children'][number];
type Style = Record<string, string>;

/** What a child can still undo, as layouts with `font-size: 0` on the outer cell do. */
interface Inherited {
  isTiny: boolean;
  isInvisible: boolean;
  colour: string;
  background: string;
}

const MAX_HTML_LENGTH = 2_000_000;
const MAX_STYLE_RULES = 300;
const PAGE: Inherited = { isTiny: false, isInvisible: false, colour: '#000000', background: '#ffffff' };
const NAMED_COLOURS = new Map([
  ['white', '#ffffff'],
  ['black', '#000000'],
]);

const toText = compile({
  wordwrap: false,
  selectors: [
    { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
    ...['img', 'title', 'template'].map((selector) => ({ selector, format: 'skip' })),
    ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({ selector, options: { uppercase: false } })),
    { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
    ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' ' } })),
  ],
});

/** Splits an HTML body into the text that a reader sees and the passages that are hidden from them. */
export function readHtml(html: string): { visible: string; hidden: string[] } {
  const $ = load(html.slice(0, MAX_HTML_LENGTH));
  const sheet = applyStyleSheets($);
  const hidden: string[] = [];

  const prune = (node: HtmlNode, inherited: Inherited): void => {
    if (!('attribs' in node)) {
      if (node.nodeType === 3 && node.data.trim() && !isLegible(inherited)) hidden.push($(node).remove().text());
      return;
    }
    const { color = '', bgcolor = '', background, style: inline = '' } = node.attribs;
    const presentation = { color, background: background ? 'url()' : bgcolor };
    const style = { ...presentation, ...sheet.get(node), ...parseStyle(inline) };
    if ('hidden' in node.attribs || isCollapsed(style)) hidden.push($(node).remove().text());
    else for (const child of [...node.children]) prune(child, inherit(inherited, style));
  };
  for (const node of $.root().contents().toArray()) prune(node, PAGE);
  return { visible: toText($.html()), hidden };
}

/** Rules for a tag, class or id. Those under `@media` hold only on some screens, and are left out. */
function applyStyleSheets($: CheerioAPI): Map<HtmlNode, Style> {
  const styles = new Map<HtmlNode, Style>();
  for (const { selector, style } of topLevelRules($('style').text()).slice(0, MAX_STYLE_RULES)) {
    for (const node of $(selector)) styles.set(node, { ...styles.get(node), ...style });
  }
  return styles;
}

function topLevelRules(css: string): { selector: string; style: Style }[] {
  const rules = [];
  let depth = 0;
  for (const block of withoutComments(css).split('}')) {
    const [selectors = '', ...nested] = block.split('{');
    if (depth === 0 && nested.length === 1) {
      const style = parseStyle(nested[0] ?? '');
      rules.push(...selectors.split(',', MAX_STYLE_RULES).map((selector) => ({ selector: selector.trim(), style })));
    }
    depth = Math.max(0, depth + nested.length - 1);
  }
  return rules.filter(
    ({ selector }) => selector.length < 100 && /^[.#]?[a-z_][\w-]*([.#][a-z_][\w-]*)*$/i.test(selector),
  );
}

function withoutComments(css: string): string {
  return css.replace(/\/\*[^]*?(\*\/|$)|<!--|-->/g, '');
}

function parseStyle(declarations: string): Style {
  const pairs = withoutComments(declarations).toLowerCase().replaceAll('!important', '').split(';');
  return Object.fromEntries(
    pairs.map((pair) => {
      const [name = '', value = ''] = pair.split(':');
      return [name.trim(), value.trim()];
    }),
  );
}

function isCollapsed(style: Style): boolean {
  const amount = (name: string): number => parseFloat(style[name] ?? '');
  const isClipped =
    style.overflow === 'hidden' && ['height', 'max-height', 'width', 'max-width'].some((name) => amount(name) <= 1);
  const isOffPage = ['left', 'top', 'text-indent', 'margin-left'].some((name) => amount(name) <= -500);
  return style.display === 'none' || amount('opacity') < 0.05 || isClipped || isOffPage;
}

function inherit(parent: Inherited, style: Style): Inherited {
  const size = style['font-size'];
  const background = style['background-image'] || style['background-color'] || style.background;
  return {
    isTiny: size ? isTinySize(size, parent.isTiny) : parent.isTiny,
    isInvisible: style.visibility ? style.visibility !== 'visible' : parent.isInvisible,
    colour: style.color && style.color !== 'inherit' ? normalColour(style.color) : parent.colour,
    background: background && !/^(none|transparent)$/.test(background) ? normalColour(background) : parent.background,
  };
}

function isTinySize(size: string, isParentTiny: boolean): boolean {
  const amount = parseFloat(size);
  if (/\dem$/.test(size)) return isParentTiny || amount < 0.2;
  if (size.endsWith('%')) return isParentTiny || amount < 20;
  return amount <= (/p[xt]$/.test(size) ? 2 : 0.1);
}

function normalColour(value: string): string {
  const colour = value.toLowerCase().replace(/\s/g, '');
  if (/^rgba\(.*,0(\.0*)?\)$/.test(colour)) return 'transparent';
  const channels = /^rgba?\((\d+),(\d+),(\d+)/.exec(colour)?.slice(1);
  if (channels) return `#${channels.map((channel) => Number(channel).toString(16).padStart(2, '0')).join('')}`;
  return NAMED_COLOURS.get(colour) ?? colour.replace(/^#(.)(.)(.)$/, '#$1$1$2$2$3$3');
}

function isLegible({ isTiny, isInvisible, colour, background }: Inherited): boolean {
  return !isTiny && !isInvisible && colour !== 'transparent' && colour !== background;
}
