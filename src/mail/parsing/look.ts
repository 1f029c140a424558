import { colord, extend, type Colord } from 'colord';
import names from 'colord/plugins/names';
import type { Element } from 'domhandler';
import { styleOf, type Rule, type Style } from './cascade.js';

extend([names]);

/** How an element shows its text. All but `isGone` can be undone by a child, as layouts with `font-size: 0` do. */
export interface Look {
  isGone: boolean;
  isTiny: boolean;
  isInvisible: boolean;
  /** Either is absent where it cannot be known, as on a picture. */
  colour?: Colord;
  background?: Colord;
}

export const PAGE: Look = {
  isGone: false,
  isTiny: false,
  isInvisible: false,
  colour: colord('black'),
  background: colord('white'),
};

const SIZES = ['height', 'max-height', 'width', 'max-width'];
const OFFSETS = ['left', 'top', 'text-indent', 'margin-left'];
const PAINTS = ['color', 'background', 'background-color', 'background-image'];
const OTHERS = ['display', 'visibility', 'opacity', 'overflow', 'font', 'font-size'];
export const PROPERTIES = new Set([...SIZES, ...OFFSETS, ...PAINTS, ...OTHERS]);

/** Of 255, in each of red, green and blue. */
const FAINTEST_DIFFERENCE = 12;

export function lookOf(element: Element, rules: Rule[], parent: Look): Look {
  const { color, bgcolor, background, hidden } = element.attribs;
  const style: Style = {
    color: color ? [color] : undefined,
    background: background ? ['url()'] : bgcolor ? [bgcolor] : undefined,
    ...styleOf(element, rules, PROPERTIES),
  };
  const size = style['font-size']?.[0] ?? style.font?.find((term) => /^(0|[\d.]+[a-z%]+)$/.test(term));
  const [colour = 'inherit'] = style.color ?? [];
  const [visibility = 'inherit'] = style.visibility ?? [];
  return {
    isGone: parent.isGone || hidden !== undefined || element.name === 'template' || isCollapsed(style),
    isTiny: size && size !== 'inherit' ? isTinySize(size, parent.isTiny) : parent.isTiny,
    isInvisible: visibility === 'inherit' ? parent.isInvisible : visibility !== 'visible',
    colour: /^(inherit|unset|currentcolor)$/.test(colour) ? parent.colour : colourOf(colour),
    background: backgroundOf(style, parent),
  };
}

function isCollapsed(style: Style): boolean {
  const amount = (name: string): number => parseFloat(style[name]?.[0] ?? '');
  const isClipped = style.overflow?.[0] === 'hidden' && SIZES.some((name) => amount(name) <= 1);
  const isOffPage = OFFSETS.some((name) => amount(name) <= -500);
  return style.display?.[0] === 'none' || amount('opacity') < 0.05 || isClipped || isOffPage;
}

function isTinySize(size: string, isParentTiny: boolean): boolean {
  const amount = parseFloat(size);
  if (/\dem$/.test(size)) return isParentTiny || amount < 0.2;
  if (size.endsWith('%')) return isParentTiny || amount < 20;
  return amount <= (/p[xt]$/.test(size) ? 2 : 0.1);
}

function backgroundOf(style: Style, parent: Look): Colord | undefined {
  const terms = ['background-image', 'background-color', 'background'].flatMap((name) => style[name] ?? []);
  if (terms.some((term) => /url\(|gradient\(/.test(term))) return undefined;
  const paint = terms.map(colourOf).find(Boolean);
  if (paint) return paint.alpha() < 0.5 ? parent.background : paint;
  return terms.every((term) => /^(none|inherit|initial|unset)$/.test(term)) ? parent.background : undefined;
}

/** HTML attributes may leave out the `#`. */
function colourOf(term: string): Colord | undefined {
  return [colord(term), colord(`#${term}`)].find((colour) => colour.isValid());
}

export function isLegible({ isGone, isTiny, isInvisible, colour, background }: Look): boolean {
  if (isGone || isTiny || isInvisible || (colour && colour.alpha() < 0.05)) return false;
  if (!colour || !background) return true;
  const [ink, paper] = [colour.toRgb(), background.toRgb()];
  return (['r', 'g', 'b'] as const).some((channel) => Math.abs(ink[channel] - paper[channel]) > FAINTEST_DIFFERENCE);
}
