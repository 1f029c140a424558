const TIME = /(?:T|\b)(\d\d?):(\d\d?)(?::(\d\d?)(?:\.\d+)?)?(?: ?([AP]M)\b)?/i;
const DAY = /\b(\d{4}-\d\d-\d\d|\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9} \d\d?,? \d{4})\b/i;
const OFFSET = /(?:^| )(?:GMT|UTC?)?([+-])(\d\d?):?(\d\d)?(?= |$)/i;

/** The names of RFC 5322, and those common in Europe. Like the RFC, we count any other as UTC. */
const ZONE_HOURS = new Map(
  Object.entries({ EST: -5, EDT: -4, CST: -6, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7 }).concat(
    Object.entries({ BST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3 }),
  ),
);
const ZONE_NAME = new RegExp(` (GMT|UTC?|${[...ZONE_HOURS.keys()].join('|')})\\b`, 'i');

/** A Date header as ISO 8601. `Date` reads it but forgets the sender's offset, which "yesterday" depends on. */
export function localDate(header = ''): string | undefined {
  const text = header.slice(0, 100).replace(/\([^)]*\)/g, ' ');
  const [, hour = '12', minute = '0', second = '0', half = ''] = TIME.exec(text) ?? [];
  const rest = text.replace(TIME, ' ').replace(/\s+/g, ' ');
  const day = DAY.exec(rest.replace(OFFSET, '').replace(ZONE_NAME, ''))?.[0];
  const clock = Date.parse(`${day} ${hour}:${minute}:${Math.min(Number(second), 59)} ${half} GMT`);
  // `Date` takes 31 February for a day in March.
  if (!day?.match(/\d+/g)?.map(Number).includes(new Date(clock).getUTCDate())) return undefined;
  const offset = offsetMinutes(rest);
  const hoursAndMinutes = new Date(Math.abs(offset) * 60_000).toISOString().slice(11, 16);
  return `${new Date(clock).toISOString().slice(0, 19)}${offset < 0 ? '-' : '+'}${hoursAndMinutes}`;
}

function offsetMinutes(text: string): number {
  const [, sign, hours, minutes = 0] = OFFSET.exec(text) ?? [];
  if (sign) return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  return (ZONE_HOURS.get(ZONE_NAME.exec(text)?.[1]?.toUpperCase() ?? '') ?? 0) * 60;
}
