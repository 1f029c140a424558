// Queries that are valid, but were probably meant otherwise. The portal loads this file, so it imports nothing.

const ALWAYS: [RegExp, string][] = [
  [/(?:^|[\s(])NOT\s/, 'NOT is searched for as a word. To exclude, write a minus: -status:Done.'],
  [/:[<>]=?\d\d?[./]\d\d?[./]\d\d/, 'Only a date written like 2031-05-01 is compared as a date.'],
  [/:[<>]=?\d+,\d/, 'Only a number written like 1000.5 is compared as a number.'],
];

const WHEN_EMPTY: [RegExp, string][] = [
  [/:!=|\w!=/, 'To exclude, write a minus: -status:Done.'],
  [/(?:^|[\s(])[\w.]+ ?[<>=]/, 'A field is followed by a colon: status:Open, cost:>100.'],
  [/\bselect:\S*, /i, 'select: takes no spaces: select:name,status.'],
  [/\w: +(?!or\b|and\b)[^\s:]+(?:\s|$)/i, 'With a space after its colon, a term asks for a missing field.'],
  [/:(?:[\d.-]+\.\.|\.\.[\d.-]+)(?:\s|$)/, 'A range needs both ends. For one, write cost:>=100.'],
  [/:\d{4}-\d\d(?:\s|$)/, 'For a month, write 2031-05*.'],
  [
    /\b(?:createdDate|lastModified):\d{4}-\d\d-\d\d(?:\s|$)/i,
    'A bare date is midnight. For the day, write 2031-05-01*.',
  ],
  [/(?:^|[\s(])description:/i, "description is the node's own field. For the content's, write content.description."],
  [/\bnodeType:\w+(?:\s|$)/i, 'If the type lives in a space, it goes by its path: try nodeType:*/Name.'],
];

export function adviceOn(query: string, foundAny: boolean): string | undefined {
  const unquoted = query.replace(/"[^"]*"|'[^']*'/g, '""');
  return [...ALWAYS, ...(foundAny ? [] : WHEN_EMPTY)].find(([slip]) => slip.test(unquoted))?.[1];
}
