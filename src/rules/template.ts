import { AssertionError, LiquidError } from 'liquidjs';
import { isObject, type JsonObject } from '../common/json.js';
import { createLiquid } from '../common/liquid.js';

const LONE_VALUE = /^\{\{-?((?:(?!\{\{|\}\}).)+?)-?\}\}$/s;

const liquid = createLiquid();

let noted: string[] = [];
const noting = createLiquid({
  outputEscape(value: unknown) {
    const text = String(liquid.parseAndRenderSync('{{ value }}', { value }));
    noted.push(text.trim());
    return text;
  },
});

export function isTemplate(text: string): boolean {
  return /\{[{%]/.test(text);
}

export function renderText(template: string, facts: JsonObject): string {
  // A copy, because tags such as `increment` write to their scope.
  return String(liquid.parseAndRenderSync(template, { ...facts })).trim();
}

/** Also gives each value that was put in. */
export function renderWithValues(template: string, facts: JsonObject): { text: string; values: string[] } {
  const values: string[] = [];
  noted = values;
  const text = String(noting.parseAndRenderSync(template, { ...facts })).trim();
  noted = [];
  return { text, values: values.filter(Boolean) };
}

/** A template that passes a limit, or whose filter cannot take its value. */
export function isTemplateFault(error: unknown): boolean {
  return error instanceof LiquidError || error instanceof AssertionError;
}

/** Renders every string in a value. One that is a single `{{ … }}` keeps its value's type. */
export function renderValue(value: unknown, facts: JsonObject): unknown {
  if (Array.isArray(value)) return value.map((item) => renderValue(item, facts));
  if (isObject(value)) return renderObject(value, facts);
  if (typeof value !== 'string') return value;
  const expression = LONE_VALUE.exec(value.trim())?.[1];
  return expression ? (liquid.evalValueSync(expression, facts) ?? undefined) : renderText(value, facts);
}

/** Members that render to nothing are left out. */
export function renderObject(object: JsonObject, facts: JsonObject): JsonObject {
  const members = Object.entries(object).map(([key, value]) => [key, renderValue(value, facts)] as const);
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
}

/** Throws if a string in the value is not a valid template. */
export function checkTemplates(value: unknown): void {
  if (typeof value === 'string') liquid.parse(value);
  else if (Array.isArray(value) || isObject(value)) Object.values(value).forEach(checkTemplates);
}
