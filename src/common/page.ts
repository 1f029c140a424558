export interface Page<T> {
  items: T[];
  /** Present only if a further item exists. Pass it back as `cursor`. */
  next?: string;
}
