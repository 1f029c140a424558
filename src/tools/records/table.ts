export const MAX_COLUMNS = 300;

export interface Row {
  /** As a spreadsheet shows it; in JSON and XML, the record's place in its list. */
  number: number;
  cells: unknown[];
}

/** One way to see a file as rows. A file offers several, and the one whose header fits the type best is imported. */
export interface Table {
  /** The sheet or list. Tables with the same name are different readings of the same rows. */
  name: string;
  /** From the top each time it is called. */
  rows(): AsyncIterable<Row>;
}
