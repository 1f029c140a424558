import iconv from 'iconv-lite';
import { chardet } from 'jschardet';

// A short file holds too few accents to tell the single-byte code pages apart, so only the commonest takes part.
const ENCODINGS = ['utf-8', 'utf-8-sig', 'utf-16', 'utf-16-le', 'utf-16-be', 'utf-32', 'cp1252'];

/** By its name in iconv-lite. `undefined` if the bytes are not text. */
export function encodingOf(bytes: Uint8Array): string | undefined {
  const { encoding } = chardet.detect(bytes, { includeEncodings: ENCODINGS, maxBytes: bytes.length + 1 });
  return encoding?.replace(/-sig$/i, '');
}

/** `undefined` if the bytes are not text. */
export function decodeText(bytes: Uint8Array): string | undefined {
  const encoding = encodingOf(bytes);
  return encoding && iconv.decode(bytes, encoding);
}
