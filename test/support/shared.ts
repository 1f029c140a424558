import { join } from 'node:path';
import { describe } from '@jest/globals';

const root = process.env.MESHFLOW_SHARED;

/** A suite over test input that is not ours to ship. `MESHFLOW_SHARED` names its folder. */
export const describeShared = root ? describe : describe.skip;

export const sharedPath = (...parts: string[]) => join(root ?? '', ...parts);
