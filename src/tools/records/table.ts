import type { Row } from '../../mesh/file-reading/packed-table.js';

export type { Row };

export const MAX_COLUMNS = 300;

/** One way to see a file as rows. A file offers several, and the one whose header fits the type best is imported. */
export interface Table {
  /** The sheet or list. Tables with the same name are different readings of the same rows. */
  name: string;
  isSheet?: boolean;
  isHidden?: boolean;
  hiddenColumns?: number[];
  /** From the top each time it is called. */
  rows(): AsyncIterable<Row>;
}
