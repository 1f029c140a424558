import { z } from 'zod';
import { durationOf } from '../../common/working-time.js';
import type { TriggerKind } from './kind.js';

export const every: TriggerKind<z.ZodString> = {
  schema: z.string().describe('A duration, such as 15m'),
  nextTime(interval, after) {
    const { count, unit, isWorking } = durationOf(interval);
    if (isWorking) throw new Error('every takes no working time. Write a schedule instead.');
    return new Date(after.getTime() + count * unit * 1000);
  },
};
