// Reads a file of saved mail as a stream. The browser uses it too, so it knows no Buffer.

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

const [LF, CR, QUOTE] = [0x0a, 0x0d, 0x3e];
/** No line of the format's own is longer. */
const MAX_LINE = 1_000;
/** With a sender and a time or, as Thunderbird writes it, with neither. */
const POSTMARK = /^From (?:-? *|.*\d:\d\d.* \d{4}\b.*|.* \d{4} .*\d:\d\d.*)[\r\n]*$/;
const HEADER = /^[!-9;-~]+:/;
const FROM = [...'From '].map((letter) => letter.charCodeAt(0));
const PIECE = { bytes: 4 * 1024 * 1024, messages: 200 };
/** It drops a byte order mark. */
const decoder = new TextDecoder();

interface Entry {
  /** The line that stands before a message in an mbox. */
  postmark?: Uint8Array;
  /** Cut off one byte past the limit. */
  bytes: Uint8Array;
}

/** The messages of an mbox, or any other file as one. Of a message over `maxBytes`, one byte more than that is kept. */
export async function* messagesIn(chunks: Chunks, maxBytes: number): AsyncGenerator<Uint8Array> {
  for await (const { postmark, bytes } of entriesIn(chunks, maxBytes))
    yield postmark && bytes.length <= maxBytes ? unescaped(bytes) : bytes;
}

/** Cuts an mbox into small ones, each fit for one request. `before` is the number of messages in the earlier ones. */
export async function* piecesOf(
  chunks: Chunks,
  maxBytes: number,
): AsyncGenerator<{ bytes: Uint8Array<ArrayBuffer>; before: number }> {
  let parts: Uint8Array[] = [];
  let [size, count, before] = [0, 0, 0];
  for await (const { postmark, bytes } of entriesIn(chunks, maxBytes)) {
    if (size >= PIECE.bytes || count - before >= PIECE.messages) {
      yield { bytes: joined(parts), before };
      [parts, size, before] = [[], 0, count];
    }
    parts.push(...(postmark ? [postmark] : []), bytes);
    // One that was cut off has lost the end of its line.
    if (postmark && bytes.length > maxBytes) parts.push(postmark.subarray(-1));
    [size, count] = [size + bytes.length, count + 1];
  }
  yield { bytes: joined(parts), before };
}

async function* entriesIn(chunks: Chunks, maxBytes: number): AsyncGenerator<Entry> {
  let [bytes, size] = [new Uint8Array(64 * 1024), 0];
  let postmark: Uint8Array | undefined;
  /** A postmark is one only if a header follows: not every program escapes such a line in a message's text. */
  let candidate: Uint8Array | undefined;
  let hasBegun = false;
  const keep = (line: Uint8Array): void => {
    const part = size + line.length > maxBytes ? line.subarray(0, maxBytes + 1 - size) : line;
    if (size + part.length > bytes.length) bytes = joined([bytes], Math.min(2 * (size + part.length), maxBytes + 1));
    bytes.set(part, size);
    size += part.length;
  };

  for await (const lines of linesIn(chunks)) {
    for (const line of lines) {
      if (candidate && HEADER.test(textOf(line))) {
        if (postmark) yield { postmark, bytes: bytes.slice(0, size) };
        [postmark, size] = [candidate, 0];
      } else if (candidate) keep(candidate);
      const mayBegin = postmark ? isFromAt(line, 0) : !hasBegun;
      candidate = mayBegin && line.length < MAX_LINE && POSTMARK.test(textOf(line)) ? line : undefined;
      if (!candidate) keep(line);
      hasBegun ||= textOf(line).trim() !== '';
    }
  }
  if (candidate) keep(candidate);
  yield { postmark, bytes: bytes.slice(0, size) };
}

/** With their ends. A line that is too long to be a postmark may come in parts. */
async function* linesIn(chunks: Chunks): AsyncGenerator<Uint8Array[]> {
  let rest: Uint8Array = new Uint8Array();
  let ending: number | undefined;
  function split(data: Uint8Array): Uint8Array[] {
    // Old Macs end a line with a carriage return alone.
    ending ??= data.includes(LF) || !data.includes(CR) ? LF : CR;
    const lines: Uint8Array[] = [];
    let start = 0;
    for (let end = data.indexOf(ending); end >= 0; end = data.indexOf(ending, start)) {
      lines.push(data.subarray(start, end + 1));
      start = end + 1;
    }
    if (data.length - start > 2 * MAX_LINE) lines.push(data.subarray(start, (start = data.length - MAX_LINE)));
    rest = data.subarray(start);
    return lines;
  }
  for await (const chunk of chunks) {
    rest = joined([rest, chunk]);
    if (ending !== undefined || rest.length >= MAX_LINE) yield split(rest);
  }
  yield [...split(rest), rest];
}

/** In place. A line of the text that began with `From `, after any number of `>`, was given one more. */
function unescaped(bytes: Uint8Array): Uint8Array {
  let [length, copied] = [0, 0];
  for (let at = bytes.indexOf(QUOTE); at >= 0; at = bytes.indexOf(QUOTE, at + 1)) {
    const start = at;
    while (bytes[at + 1] === QUOTE) at++;
    if ((bytes[start - 1] !== LF && bytes[start - 1] !== CR) || !isFromAt(bytes, at + 1)) continue;
    bytes.copyWithin(length, copied, start);
    [length, copied] = [length + start - copied, start + 1];
  }
  return bytes.copyWithin(length, copied).subarray(0, length + bytes.length - copied);
}

const isFromAt = (bytes: Uint8Array, at: number): boolean => FROM.every((byte, index) => bytes[at + index] === byte);

const textOf = (line: Uint8Array): string => decoder.decode(line.subarray(0, MAX_LINE));

function joined(
  parts: Uint8Array[],
  size = parts.reduce((sum, { length }) => sum + length, 0),
): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(size);
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/** What mail programs and file managers keep beside the mail in a folder. */
export const isBookkeeping = (name: string): boolean =>
  /^\.(?:_|DS_Store$)|\.(?:msf|plist)$|^(?:table_of_contents|Thumbs\.db|desktop\.ini)$/i.test(name);
