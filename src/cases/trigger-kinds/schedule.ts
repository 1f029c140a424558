import { CronExpressionParser } from 'cron-parser';
import { z } from 'zod';
import { messageOf } from '../../common/errors.js';
import type { TriggerKind } from './kind.js';

export const schedule: TriggerKind<z.ZodString> = {
  schema: z.string().describe('A cron line, such as 0 8 * * 1-5'),
  nextTime(line, after, tz) {
    try {
      if (!/^@|^(?:\S+\s+){4}\S/.test(line.trim())) throw new Error('It has too few fields');
      return CronExpressionParser.parse(line, { currentDate: after, tz }).next().toDate();
    } catch (cause) {
      throw new Error(`${messageOf(cause)}. Write five fields, such as 0 8 * * 1-5.`, { cause });
    }
  },
};
