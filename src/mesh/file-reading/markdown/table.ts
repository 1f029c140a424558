/** The first row is its header. */
export function markdownTable(rows: unknown[][]): string {
  const line = (cells: unknown[]): string =>
    `| ${cells.map((cell) => String(cell).replaceAll('|', '\\|').replace(/\r?\n/g, '<br>')).join(' | ')} |`;
  const [header, ...body] = rows;
  return header ? [header, header.map(() => '---'), ...body].map(line).join('\n') : '';
}

/** Without its empty rows and columns, and with all rows equally wide. */
export function tidyRows(rows: string[][]): string[][] {
  const used = new Set(rows.flatMap((cells) => cells.flatMap((cell, place) => (cell ? place : []))));
  const columns = [...used].sort((one, other) => one - other);
  return rows.filter((cells) => cells.some(Boolean)).map((cells) => columns.map((place) => cells[place] ?? ''));
}
