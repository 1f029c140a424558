import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { defineTool, type Tool, type ToolContext } from '../tool.js';
import { sourceOf, sourceSchema, type Query } from './source.js';
import { selectRows, type Row, type SnowflakeSettings } from './sql-api.js';
import { describeTables } from './tables.js';

export type { SnowflakeSettings } from './sql-api.js';

const categories = z.object({ categories: z.array(z.object({ name: z.string(), sentiment: z.string() })) });

/** Without settings the tools still exist, and say what to set. */
export function snowflakeTools(settings?: SnowflakeSettings): Tool[] {
  const { tables = [], legacyFunctions } = settings ?? {};
  const orColumn = (gives: string): string =>
    tables.length > 0 ? ` For a column, it gives ${gives}. Listed: ${describeTables(tables)}.` : ' No table is listed.';

  async function ofText(name: string, text: string, context: ToolContext): Promise<string> {
    const sql = `SELECT ${legacyFunctions ? 'SNOWFLAKE.CORTEX.' : 'AI_'}${name}(?)`;
    const cell = (await select(settings, { sql, values: [text] }, context))[0]?.[0];
    if (!cell) throw new MeshflowError('invalid_input', 'Snowflake could not process this text. Try a shorter one.');
    return cell;
  }

  return [
    defineTool({
      name: 'Summarize',
      title: 'Summarize a text or a column',
      description: `Summarizes a text with Snowflake Cortex.${orColumn('one summary of its rows')}`,
      input: sourceSchema,
      effect: 'outside-read',
      async run(input, context) {
        const source = sourceOf(input, tables, context);
        if ('text' in source) return ofText('SUMMARIZE', source.text, context);
        const rows = await select(settings, over(source.rows, 'AI_SUMMARIZE_AGG("text")'), context);
        const extent = extentOf(rows);
        const summary = extent.rowsUsed > 0 ? rows[0]?.[0] : 'No row matches.';
        if (summary) return JSON.stringify({ summary, ...extent });
        throw new MeshflowError('invalid_input', 'Snowflake could not summarize these rows. Try a lower limit.');
      },
    }),
    defineTool({
      name: 'Sentiment',
      title: 'Judge the sentiment of a text or a column',
      description:
        "A text's sentiment, by Snowflake Cortex: positive, negative, neutral, mixed or unknown." +
        orColumn('how many rows have each'),
      input: sourceSchema,
      effect: 'outside-read',
      async run(input, context) {
        const source = sourceOf(input, tables, context);
        if ('text' in source) {
          const cell = await ofText('SENTIMENT', source.text, context);
          return JSON.stringify(legacyFunctions ? fromScore(Number(cell)) : fromCategories(cell));
        }
        // Scores are cut to halves, where `fromScore` draws its lines. Asked for no category, `overall` is the only one.
        const group = legacyFunctions
          ? 'TRUNC(SNOWFLAKE.CORTEX.SENTIMENT("text") * 2) / 2'
          : 'AI_SENTIMENT("text"):categories[0]:sentiment::VARCHAR';
        const rows = await select(settings, over(source.rows, group, ' GROUP BY 1'), context);
        return JSON.stringify({ counts: countsOf(rows, legacyFunctions), ...extentOf(rows) });
      },
    }),
  ];
}

/** Only aggregates come back: the value, how many rows went into it, and how many matched in all. */
function over({ sql, values }: Query, value: string, grouping = ''): Query {
  return { sql: `SELECT ${value}, COUNT(*), MAX("matching") FROM (${sql})${grouping}`, values };
}

function extentOf(rows: Row[]): { rowsUsed: number; rowsMatching: number; truncated: boolean } {
  const rowsUsed = rows.reduce((sum, [, count]) => sum + Number(count), 0);
  const rowsMatching = Number(rows[0]?.[2] ?? 0);
  return { rowsUsed, rowsMatching, truncated: rowsMatching > rowsUsed };
}

/** A row that Cortex could not judge is `unknown`. */
function countsOf(rows: Row[], areScores = false): Record<string, number> {
  const counts: Record<string, number> = { positive: 0, negative: 0, neutral: 0, mixed: 0, unknown: 0 };
  for (const [value, count] of rows) {
    const said = value && (areScores ? fromScore(Number(value)).sentiment : value);
    const sentiment = said && Object.hasOwn(counts, said) ? said : 'unknown';
    counts[sentiment] = (counts[sentiment] ?? 0) + Number(count);
  }
  return counts;
}

async function select(
  settings: SnowflakeSettings | undefined,
  query: Query,
  { run, signal }: ToolContext,
): Promise<Row[]> {
  if (!settings) throw new MeshflowError('misconfigured', 'Snowflake needs SNOWFLAKE_ACCOUNT and SNOWFLAKE_TOKEN.');
  if (run?.isRehearsal) throw new MeshflowError('invalid_input', 'A rehearsal reaches no outside system.');
  return selectRows(settings, { ...query, requestId: run ? uuidOf(run.callKey) : randomUUID(), signal });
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
