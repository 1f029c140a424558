// Which files of a conversation a model may be shown.
import { attachmentKind, isHeic } from '../attachment-kind.js';
import { filesOf, type Attachment, type Message } from '../model.js';
import { nativeOf } from '../native-turn.js';
import { MAX_JPEG_BYTES } from './heic.js';

// Per conversation.
const MAX_TOKENS = 200_000;
/** A service scales a picture, or a page of a PDF, down to less than this. */
export const PICTURE_TOKENS = 5000;

/** Sizes are in bytes, before base64 adds a third. */
export interface FileLimits {
  count: number;
  picture: number;
  all: number;
  withoutGifs?: boolean;
}

/** Past 20 pictures Claude wants smaller ones. */
export const USUAL_LIMITS: FileLimits = { count: 20, picture: 7_500_000, all: 20_000_000 };
export const CLOUD_LIMITS: FileLimits = { count: 20, picture: 3_750_000, all: 13_000_000 };

/** Leave to show a file, provided that it costs no more than `tokens`. */
export interface Allowance {
  kind: 'image' | 'pdf';
  tokens: number;
}

/**
 * Decides by name, type and size alone, since a quote cannot read files. It goes in order, so that a file added later
 * never changes what was sent before.
 */
export function allowancesFor(messages: Message[], limits = USUAL_LIMITS): Map<Attachment, Allowance> {
  const allowances = new Map<Attachment, Allowance>();
  let bytes = 0;
  let tokens = 0;
  for (const file of filesOf(messages)) {
    const allowance = allowanceFor(file, limits);
    if (!allowance || allowances.size === limits.count) continue;
    const size = isHeic(file) ? MAX_JPEG_BYTES : file.size;
    if (bytes + size > limits.all || tokens + allowance.tokens > MAX_TOKENS) continue;
    allowances.set(file, allowance);
    bytes += size;
    tokens += allowance.tokens;
  }
  messages.forEach((message, index) => {
    const isRefused = nativeOf(message)?.withoutFiles;
    if (isRefused) newFilesOf(messages.slice(0, index)).forEach((file) => allowances.delete(file));
  });
  return allowances;
}

/** The files that no turn has seen yet. */
export function newFilesOf(messages: Message[]): Attachment[] {
  return filesOf(messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1));
}

function allowanceFor(file: Attachment, limits: FileLimits): Allowance | undefined {
  const kind = attachmentKind(file);
  if (kind === 'pdf') return { kind, tokens: Math.min(20_000 + file.size, 64_000) };
  return kind && (file.size <= limits.picture || isHeic(file)) ? { kind, tokens: PICTURE_TOKENS } : undefined;
}
