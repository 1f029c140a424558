const BINARY = /^(d0cf11e0a1b11ae1|090[0248]..00)/;
const MARKUP =
  /^[^<a-z0-9]*<.*(<table[\s>]|<html[\s>]|urn:schemas-microsoft-com:office:spreadsheet)|^[^<a-z0-9]*<(table|html)[\s>]/is;
const OPENING_BYTES = 16 * 1024;

/** How a workbook is stored, if the bytes can be one. Programs save web pages and CSV under the name `.xls`. */
export function containerOf(bytes: Buffer): 'zip' | 'binary' | 'markup' | undefined {
  const magic = bytes.toString('hex', 0, 8);
  if (magic.startsWith('504b0304')) return 'zip';
  if (BINARY.test(magic)) return 'binary';
  return MARKUP.test(bytes.toString('latin1', 0, OPENING_BYTES).replaceAll('\0', '')) ? 'markup' : undefined;
}
