import { compile } from 'css-select';
import { findAll, generate, ident, parse, type CssNode, type List } from 'css-tree';
import type { AnyNode, Element } from 'domhandler';

/** For each property, the terms of its value in lower case. */
export type Style = Record<string, string[] | undefined>;

interface Declarations {
  normal: Style;
  important: Style;
}

export interface Rule extends Declarations {
  matches: (element: Element) => boolean;
  specificity: number;
}

const WEIGHTS: Partial<Record<CssNode['type'], number>> = {
  IdSelector: 1_000_000,
  ClassSelector: 1000,
  AttributeSelector: 1000,
  PseudoClassSelector: 1000,
  TypeSelector: 1,
};
/** Mail is read as on a wide, light screen. */
const OTHER_MEDIA = /max-|print|speech|dark|portrait|\bnot\b|width\s*</i;

/** The rules that set any of `properties`, the weakest first. */
export function readRules(sheets: { css: string; media?: string }[], properties: Set<string>): Rule[] {
  const rulesIn = (nodes: List<CssNode>): Rule[] =>
    nodes.toArray().flatMap((node) => {
      if (node.type === 'Atrule' && node.block && /^(media|supports|layer)$/i.test(node.name)) {
        return appliesTo(node.prelude ? generate(node.prelude) : '') ? rulesIn(node.block.children) : [];
      }
      if (node.type !== 'Rule' || node.prelude.type !== 'SelectorList') return [];
      const declarations = declarationsIn(node.block.children, properties);
      if (Object.keys({ ...declarations.normal, ...declarations.important }).length === 0) return [];
      return node.prelude.children.toArray().flatMap((selector) => ruleFor(selector, declarations));
    });
  return sheets
    .filter(({ media = '' }) => appliesTo(media))
    .flatMap(({ css }) => rulesIn(childrenOf(parse(css))))
    .sort((one, other) => one.specificity - other.specificity);
}

const appliesTo = (media: string): boolean => media.split(',').some((query) => !OTHER_MEDIA.test(query));

const childrenOf = (node: CssNode): List<CssNode> => (node as { children: List<CssNode> }).children;

function ruleFor(selector: CssNode, declarations: Declarations): Rule[] {
  try {
    const matches = compile<AnyNode, Element>(generate(selector), { quirksMode: true, relativeSelector: false });
    return [{ ...declarations, matches, specificity: specificityOf(selector) }];
  } catch {
    // Like a browser, pass over a selector that is not understood.
    return [];
  }
}

function specificityOf(selector: CssNode): number {
  const terms = findAll(selector, (node) => node.type in WEIGHTS && !('name' in node && node.name === '*'));
  return terms.reduce((sum, { type }) => sum + (WEIGHTS[type] ?? 0), 0);
}

function declarationsIn(nodes: List<CssNode>, properties: Set<string>): Declarations {
  const declarations: Declarations = { normal: {}, important: {} };
  for (const node of nodes) {
    if (node.type !== 'Declaration' || node.value.type !== 'Value') continue;
    const property = ident.decode(node.property).toLowerCase();
    if (!properties.has(property)) continue;
    const terms = node.value.children.toArray().map((term) => ident.decode(generate(term)).toLowerCase());
    declarations[node.important ? 'important' : 'normal'][property] = terms;
  }
  return declarations;
}

/** What the rules and its own `style` attribute set on an element. */
export function styleOf(element: Element, rules: Rule[], properties: Set<string>): Style {
  const layers: Declarations[] = rules.filter(({ matches }) => matches(element));
  const { style: inline } = element.attribs;
  if (inline) layers.push(declarationsIn(childrenOf(parse(inline, { context: 'declarationList' })), properties));
  const style: Style = {};
  for (const { normal } of layers) Object.assign(style, normal);
  for (const { important } of layers) Object.assign(style, important);
  return style;
}
