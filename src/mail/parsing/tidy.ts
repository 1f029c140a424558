/** NUL, and the tag characters that spell text which no mail program shows. */
const UNSEEN = /[\0\u{E0000}-\u{E007F}]/gu;

export const tidy = (text: string): string => text.replace(UNSEEN, '').replace(/\r\n?/g, '\n').trim();
