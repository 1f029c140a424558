import iconv from 'iconv-lite';
import type { Text } from '../letter.js';
import { tidy } from '../tidy.js';
import { readRtf } from './rtf.js';

const CODE_PAGE_NAMES = new Map([
  [65001, 'utf-8'],
  [20866, 'koi8-r'],
  [51932, 'euc-jp'],
]);

/** The name in iconv-lite of a Windows code page. */
export function encodingOfCodePage(codePage = 1252): string {
  const name = CODE_PAGE_NAMES.get(codePage) ?? `cp${codePage}`;
  return iconv.encodingExists(name) ? name : 'cp1252';
}

/** Outlook keeps a text in up to three forms. The HTML has a code page of its own. */
export async function outlookText(forms: {
  plain?: string;
  html?: string | Uint8Array;
  htmlCodePage?: number;
  rtf?: Uint8Array;
}): Promise<Text> {
  const { html, htmlCodePage, rtf } = forms;
  const plain = tidy(forms.plain ?? '');
  if (html?.length)
    return { plain, html: typeof html === 'string' ? html : iconv.decode(html, encodingOfCodePage(htmlCodePage)) };
  const rich = rtf?.length ? await readRtf(rtf) : {};
  // The plain form is made from the rich one, and may be cut short or have its hidden runs.
  return { plain: rich.plain || plain, html: rich.html };
}
