/** Lower case and without accents. */
export function fold(text: string): string {
  return text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().replaceAll('ß', 'ss').replaceAll('œ', 'oe');
}

/** The folded words of a text or an identifier: `Due-Date`, `dueDate` and `DUE DATE` give the same two. */
export function wordsOf(text: string): string[] {
  return fold(text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')).match(/[\p{L}\p{N}]+/gu) ?? [];
}
