type Style = Record<string, string>;

/** How an element shows its text. All but `isGone` can be undone by a child, as layouts with `font-size: 0` do. */
export interface Look {
  isGone: boolean;
  isTiny: boolean;
  isInvisible: boolean;
  colour: string;
  background: string;
}

/** By selector. Only those that name a tag, a class or an id are ever looked up. */
export type StyleSheet = Map<string, Style>;

export const PAGE: Look = {
  isGone: false,
  isTiny: false,
  isInvisible: false,
  colour: '#000000',
  background: '#ffffff',
};

const SIZES = ['height', 'max-height', 'width', 'max-width'];
const OFFSETS = ['left', 'top', 'text-indent', 'margin-left'];
const PAINTS = ['color', 'background', 'background-color', 'background-image'];
const PROPERTIES = new Set([
  ...SIZES,
  ...OFFSETS,
  ...PAINTS,
  'display',
  'visibility',
  'opacity',
  'overflow',
  'font-size',
]);
const MAX_VALUE_LENGTH = 60;
const MAX_SHEET_LENGTH = 500_000;
const NAMED_COLOURS = new Map([
  ['white', '#ffffff'],
  ['black', '#000000'],
]);

/** Rules under `@media` hold only on some screens, and are left out. */
export function readStyleSheet(html: string): StyleSheet {
  const css = [...html.matchAll(/<style[^>]{0,200}>([^]*?)(?:<\/style|$)/gi)].map(([, text]) => text).join('\n');
  const sheet: StyleSheet = new Map();
  let depth = 0;
  for (const block of withoutComments(css.slice(0, MAX_SHEET_LENGTH)).split('}')) {
    const [selectors = '', ...nested] = block.split('{');
    if (depth === 0 && nested.length === 1) {
      const style = parseStyle(nested[0] ?? '');
      for (const selector of selectors.split(',').map((text) => text.trim().toLowerCase())) {
        sheet.set(selector, { ...sheet.get(selector), ...style });
      }
    }
    depth = Math.max(0, depth + nested.length - 1);
  }
  return sheet;
}

export function lookOf(tag: string, attributes: Record<string, string>, sheet: StyleSheet, parent: Look): Look {
  const { id = '', class: classes = '', color = '', bgcolor = '', background, style: inline = '' } = attributes;
  const marks = [...classes.split(/\s+/, 20).map((name) => `.${name}`), `#${id}`].map((mark) => mark.toLowerCase());
  const style: Style = { color, background: background ? 'url()' : bgcolor };
  for (const selector of [tag, ...marks.flatMap((mark) => [mark, tag + mark])])
    Object.assign(style, sheet.get(selector));
  Object.assign(style, parseStyle(inline));
  const look = inherit(parent, style);
  return 'hidden' in attributes || isCollapsed(style) ? { ...look, isGone: true } : look;
}

function withoutComments(css: string): string {
  return css.replace(/\/\*[^]*?(\*\/|$)|<!--|-->/g, '');
}

function parseStyle(declarations: string): Style {
  const style: Style = {};
  for (const declaration of withoutComments(declarations).toLowerCase().split(';')) {
    const [name = '', value = ''] = declaration.split(/[:!]/, 2).map((text) => text.trim());
    if (PROPERTIES.has(name)) style[name] = value.slice(0, MAX_VALUE_LENGTH);
  }
  return style;
}

function isCollapsed(style: Style): boolean {
  const amount = (name: string): number => parseFloat(style[name] ?? '');
  const isClipped = style.overflow === 'hidden' && SIZES.some((name) => amount(name) <= 1);
  const isOffPage = OFFSETS.some((name) => amount(name) <= -500);
  return style.display === 'none' || amount('opacity') < 0.05 || isClipped || isOffPage;
}

function inherit(parent: Look, style: Style): Look {
  const size = style['font-size'];
  const background = style['background-image'] || style['background-color'] || style.background;
  return {
    isGone: parent.isGone,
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

export function isLegible({ isGone, isTiny, isInvisible, colour, background }: Look): boolean {
  return !isGone && !isTiny && !isInvisible && colour !== 'transparent' && colour !== background;
}
