/**
 * Text that stays one literal value wherever a query takes a value. `undefined` if the grammar cannot say it: it has
 * no escapes, so there is no way to write `*` or both kinds of quote.
 */
export function literal(value: string | number | boolean): string | undefined {
  const text = String(value);
  const quote = ['"', "'"].find((mark) => !text.includes(mark));
  return quote && !text.includes('*') ? quote + text + quote : undefined;
}
