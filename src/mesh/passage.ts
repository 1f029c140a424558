// What callers of the passage search ask and get.
import { z } from 'zod';

export const DEFAULT_PASSAGES = 10;
export const MAX_PASSAGES = 200;
export const MAX_QUERY_CHARACTERS = 20_000;

export const passageSchema = z.object({
  path: z.string().describe('Of the node'),
  version: z.int(),
  name: z.string().describe("The node's"),
  file: z.string().optional().describe("The name of the node's file, unless the passage is of the node's own text"),
  page: z.int().optional().describe('From 1, in a file that has pages'),
  heading: z.string().optional().describe('The headings above it. `text` starts with them'),
  index: z.int().describe('Its place among the passages of its text, from 0'),
  text: z.string(),
  isFromMail: z.boolean().optional().describe("It is a sender's text, not the team's"),
  isScanned: z.boolean().optional().describe('It was read from a picture, so a character may be wrong'),
});
export type Passage = z.infer<typeof passageSchema>;

export const foundPassageSchema = passageSchema.extend({
  score: z.number().describe('Higher is better. It compares only within one answer'),
});
export type FoundPassage = z.infer<typeof foundPassageSchema>;

/** A passage as it is cut from a text, wherever that lies. */
export type Cut = Pick<Passage, 'text' | 'heading' | 'page' | 'isScanned'>;

export interface PassageOptions {
  /** A node with all below it, or one file as `{path}/content/{name}`. */
  basePath?: string;
  limit?: number;
  /**
   * Only what an answer may rest on: no page that instructs runs, nothing that mail brought, and nothing that is less
   * open than `basePath`. Throws `unavailable` while any of that is still being indexed.
   */
  toQuote?: boolean;
}

export const unindexedSchema = z.object({
  path: z.string(),
  version: z.int(),
  file: z.string().optional(),
  status: z.enum(['waiting', 'partly', 'failed']),
  reason: z.string(),
});
export type Unindexed = z.infer<typeof unindexedSchema>;
