import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { defineTool, type Tool, type ToolContext } from '../tool.js';
import { selectValue, type SnowflakeSettings } from './sql-api.js';

export type { SnowflakeSettings } from './sql-api.js';

const MAX_TEXT_CHARS = 100_000;

const input = z.object({ text: z.string().trim().min(1).max(MAX_TEXT_CHARS) });
const categories = z.object({ categories: z.array(z.object({ name: z.string(), sentiment: z.string() })) });

/** Without settings the tools still exist, and say what to set. */
export function snowflakeTools(settings?: SnowflakeSettings): Tool[] {
  const cortex = (name: string, text: string, context: ToolContext): Promise<string> =>
    callCortex(settings, name, text, context);
  return [
    defineTool({
      name: 'Summarize',
      title: 'Summarize a text',
      description: 'Summarizes a text with Snowflake Cortex.',
      input,
      effect: 'outside-read',
      run: ({ text }, context) => cortex('SUMMARIZE', text, context),
    }),
    defineTool({
      name: 'Sentiment',
      title: 'Judge the sentiment of a text',
      description: "A text's sentiment, by Snowflake Cortex: positive, negative, neutral, mixed or unknown.",
      input,
      effect: 'outside-read',
      async run({ text }, context) {
        const cell = await cortex('SENTIMENT', text, context);
        return JSON.stringify(settings?.legacyFunctions ? fromScore(Number(cell)) : fromCategories(cell));
      },
    }),
  ];
}

async function callCortex(
  settings: SnowflakeSettings | undefined,
  name: string,
  value: string,
  { run, signal }: ToolContext,
): Promise<string> {
  if (!settings) throw new MeshflowError('misconfigured', 'Snowflake needs SNOWFLAKE_ACCOUNT and SNOWFLAKE_TOKEN.');
  if (run?.isRehearsal) throw new MeshflowError('invalid_input', 'A rehearsal reaches no outside system.');
  const sql = `SELECT ${settings.legacyFunctions ? 'SNOWFLAKE.CORTEX.' : 'AI_'}${name}(?)`;
  const cell = await selectValue(settings, { sql, value, requestId: run ? uuidOf(run.callKey) : randomUUID(), signal });
  if (!cell) throw new MeshflowError('invalid_input', 'Snowflake could not process this text. Try a shorter one.');
  return cell;
}

/** The same on every attempt of a call, so that a repeated one is not paid for twice. */
function uuidOf(callKey: string): string {
  return sha256(callKey).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}

function fromCategories(cell: string): { sentiment: string } {
  try {
    const overall = categories.parse(JSON.parse(cell)).categories.find(({ name }) => name === 'overall');
    return { sentiment: overall?.sentiment ?? 'unknown' };
  } catch (error) {
    throw new MeshflowError('invalid_input', `Snowflake's answer is no sentiment: ${cell.slice(0, 200)}`, {
      cause: error,
    });
  }
}

/** The legacy function scores from -1 to 1. */
function fromScore(score: number): { sentiment: string; score?: number } {
  if (Number.isNaN(score)) return { sentiment: 'unknown' };
  if (Math.abs(score) < 0.5) return { sentiment: 'neutral', score };
  return { sentiment: score > 0 ? 'positive' : 'negative', score };
}
