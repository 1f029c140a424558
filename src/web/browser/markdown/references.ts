import { Marked, type Token, type TokenizerExtension } from 'marked';

/** `@path` links to a node, and `@@path` embeds it. */
export interface Reference {
  type: 'reference';
  raw: string;
  path: string;
  embeds: boolean;
}

const REFERENCE = /^(@@?)(?:"([^"\n]+)"|([\p{L}\p{N}_./-][\p{L}\p{N}_./:#-]*(?<![.:#])))/u;

const reference: TokenizerExtension = {
  name: 'reference',
  level: 'inline',
  start: (source) => /(?<=^|[\s(])@/.exec(source)?.index,
  tokenizer(source, before): Reference | undefined {
    const [raw, marks, quoted, plain = ''] = REFERENCE.exec(source) ?? [];
    if (!raw) return undefined;
    const preceding = before.at(-1)?.raw.at(-1) ?? '\n';
    // Within a sentence, a lone word such as @someone is a mention and not a path.
    const isPath =
      preceding === '\n' || (/[\s(]/.test(preceding) && (marks === '@@' || (quoted ?? plain).includes('/')));
    return isPath ? { type: 'reference', raw, path: quoted ?? plain, embeds: marks === '@@' } : undefined;
  },
};

const marked = new Marked({ extensions: [reference] });

export const tokensOf = (markdown: string): Token[] => marked.lexer(markdown);

/** A path is relative to the node that it is written in, unless it starts with `/`. */
export function resolvePath(written: string, from: string): string {
  const segments = written.startsWith('/') ? [] : from.split('/').filter(Boolean);
  for (const segment of written.replace(/#.*/, '').split('/')) {
    if (segment === '..') segments.pop();
    else if (segment !== '' && segment !== '.') segments.push(segment);
  }
  return segments.join('/');
}
