const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeZone: 'UTC' });
const RELATIVE = new Intl.RelativeTimeFormat('en', { style: 'short' });

export const formatMoment = (iso: string): string => MOMENT.format(new Date(iso));

export const formatDay = (day: string): string => DAY.format(new Date(day));

export function formatAge(iso: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(iso)) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return RELATIVE.format(-minutes, 'minute');
  if (minutes < 24 * 60) return RELATIVE.format(-Math.floor(minutes / 60), 'hour');
  return new Date(iso).toLocaleDateString(undefined, { dateStyle: 'medium' });
}

export function formatSeconds(seconds: number): string {
  if (seconds < 90) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function formatSpan(milliseconds: number): string {
  const minutes = Math.max(1, Math.round(milliseconds / 60_000));
  if (minutes < 90) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}

export const formatCost = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

export function formatSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** The size of a list, of which only the first page is known. */
export const countOf = ({ items, next }: { items: unknown[]; next?: string }): string =>
  `${items.length}${next ? '+' : ''}`;

/** `dueDate` gives `Due date`. */
export function humanise(name: string): string {
  const words = name
    .replace(/(?<=\p{Ll})\p{Lu}(?!\p{Lu})/gu, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/[_.]/g, ' ')
    .replace(/\b(imap|smtp|url)\b/g, (acronym) => acronym.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Unlike `randomUUID`, this also works on a page that is served over plain HTTP. */
export const randomId = (): string => crypto.getRandomValues(new BigUint64Array(2)).join('');

export const OPERATIONS = { create: 'Created', update: 'Changed', delete: 'Deleted' };
