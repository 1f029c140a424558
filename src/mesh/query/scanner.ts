import { MeshflowError } from '../../common/errors.js';

const EXCERPT_RADIUS = 40;

/** A place in the text of a query. The patterns given to it must be sticky. */
export class Scanner {
  position = 0;

  constructor(readonly text: string) {}

  get next(): string | undefined {
    return this.text[this.position];
  }

  sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.position;
    return pattern.test(this.text);
  }

  take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.position;
    const taken = pattern.exec(this.text)?.[0];
    this.position += taken?.length ?? 0;
    return taken;
  }

  skipSpace(): void {
    this.take(/\s*/y);
  }

  /** The text between the quotes, if a quote opens here. */
  quoted(): string | undefined {
    const quote = this.next;
    if (quote !== '"' && quote !== "'") return undefined;
    const taken = this.take(/"[^"]*"|'[^']*'/y);
    if (taken === undefined) {
      this.fail('This quote is never closed', `Add the closing ${quote}, or put the value in the other kind of quote`);
    }
    return taken.slice(1, -1);
  }

  fail(fault: string, remedy: string, position = this.position): never {
    const start = Math.max(0, position - EXCERPT_RADIUS);
    const excerpt = this.text.slice(start, position + EXCERPT_RADIUS).replace(/\s/g, ' ');
    const pointer = `${' '.repeat(position - start)}^`;
    throw new MeshflowError(
      'invalid_query',
      `Invalid query at position ${position + 1}: ${fault}. ${remedy}.\n${excerpt}\n${pointer}`,
      { details: { position: position + 1 } },
    );
  }
}
