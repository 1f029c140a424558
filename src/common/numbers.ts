export type DecimalMark = '.' | ',';

/** What a text is worth under each decimal mark that can explain it: `1.234` has two readings, `1,5` has one. */
export type NumberReadings = Partial<Record<DecimalMark, number>>;

const CURRENCY_CODES = Intl.supportedValuesOf('currency').join('|');
const CURRENCY = new RegExp(
  String.raw`(?<!\p{L})(?:${CURRENCY_CODES}|euros?|dollars?|pounds?|s?fr\.?|[a-z]{0,2}\p{Sc})(?!\p{L})`,
  'giu',
);
const WHOLE_AMOUNT = /(?<=\d[.,])-{1,2}$/;
const NEGATIVE = /^-\s*(.+)$|^(.+)-$|^\((.+)\)$/;
const MAX_LENGTH = 60;

const SPELLINGS: [DecimalMark, RegExp][] = [
  ['.', spelling(String.raw`\.`, ',')],
  [',', spelling(',', '.')],
];

function spelling(decimalMark: string, groupMark: string): RegExp {
  const grouped = String.raw`[1-9]\d{0,2}(?:[${groupMark}\s'’]\d{3})+|[1-9]\d?(?:[${groupMark}]\d\d)+[${groupMark}]\d{3}`;
  return new RegExp(String.raw`^(?=\D?\d)(${grouped}|\d*)(?:${decimalMark}(\d*))?(e[+-]?\d+)?$`, 'i');
}

/** Reads a number or an amount of money as people write it: `€ 1.200,-`, `CHF 1'200.50`, `(1 200)`. */
export function numberReadings(text: string): NumberReadings {
  if (text.length > MAX_LENGTH) return {};
  const bare = text.replace(CURRENCY, '').replace(/[−–—]/g, '-').trim().replace(WHOLE_AMOUNT, '0');
  const negated = NEGATIVE.exec(bare)?.slice(1).find(Boolean);
  const digits = (negated ?? bare.replace(/^\+/, '')).trim();

  const readings: NumberReadings = {};
  for (const [mark, pattern] of SPELLINGS) {
    const [, whole, fraction = '', exponent = ''] = pattern.exec(digits) ?? [];
    if (whole === undefined) continue;
    const value = Number(`${negated ? '-' : ''}${whole.replace(/\D/g, '')}.${fraction}${exponent}`);
    if (Number.isFinite(value)) readings[mark] = value;
  }
  return readings;
}

/** The number that a text spells. `decimalMark` settles a spelling with two readings, which otherwise has none. */
export function readNumber(text: string, decimalMark?: DecimalMark): number | undefined {
  const readings = numberReadings(text);
  const values = new Set(Object.values(readings));
  return values.size === 1 ? [...values][0] : decimalMark && readings[decimalMark];
}
