import { z } from 'zod';

/** Where a value that a run wrote came from. */
export const sourceSchema = z.object({
  kind: z
    .enum(['mail', 'worked-out', 'judged', 'rule', 'agent', 'person', 'mesh'])
    .describe('Read from `words`; worked out from them; judged; set by a step, an agent, a reviewer or the mesh'),
  words: z.string().optional().describe('As they stand in the mail or in `file`'),
  file: z.string().optional().describe('The path of the attachment that holds the words'),
  page: z.string().optional().describe('The page whose step set it'),
});
export type ValueSource = z.infer<typeof sourceSchema>;
