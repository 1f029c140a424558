import { isObject } from '../common/json.js';
import type { Message } from './model.js';

/** What a turn keeps for the turns after it, which another model may take. */
export interface NativeTurn {
  /** Claude's blocks. Its thinking and their signatures must go back as they came. */
  content?: object[];
  /** The size of the conversation up to and including this turn, as `model` counted it, and the turn's place in it. */
  measured: { model: string; index: number; tokens: number };
  /** The service refused the files in front of this turn, so they must stay out. */
  withoutFiles: boolean;
  /** Likewise the thinking of the turns before it. This turn's own is signed for a conversation without that. */
  withoutThinking?: boolean;
}

export function nativeOf(message: Message | undefined): NativeTurn | undefined {
  const native = message?.role === 'assistant' ? message.native : undefined;
  return isObject(native) && isObject(native.measured) ? (native as unknown as NativeTurn) : undefined;
}
