import { z } from 'zod';
import { isObject } from '../../common/json.js';
import { calendarOf } from '../../common/working-time.js';
import { ACCESS_TYPES } from './access-types.js';
import type { BuiltInType } from '../node-type.js';
import { NODE_TYPE } from './type-definition.js';

const user = z.looseObject({ email: z.string().describe('Where notices go'), bio: z.string() }).partial();

const markdown = z
  .strictObject({
    content: z.string().describe('The body'),
    abstract: z.string(),
    authors: z.array(z.string()),
    tags: z.array(z.string()),
    thumbnail: z.string(),
    published: z.union([z.string(), z.boolean()]),
  })
  .partial();

const code = z
  .strictObject({
    code: z.string(),
    language: z.string(),
    isExecutable: z.boolean().describe('Whether it may be run as a script. False by default'),
  })
  .partial();

const activityLog = z
  .looseObject({ status: z.enum(['Running', 'Succeeded', 'Failed']), messages: z.array(z.unknown()) })
  .partial();

/** The types that every mesh has. */
export const CORE_TYPES: BuiltInType[] = [
  NODE_TYPE,
  {
    id: 'Space',
    content: { description: "The root of a team's or a domain's data." },
    check: ({ content }) => void calendarOf(isObject(content) ? content.calendar : undefined),
  },
  {
    id: 'User',
    content: { description: "A person, and the root of that person's home.", schema: z.toJSONSchema(user) },
  },
  { id: 'Markdown', content: { description: 'A page of text.', schema: z.toJSONSchema(markdown) }, isRule: true },
  { id: 'Code', content: { description: 'Source code.', schema: z.toJSONSchema(code) } },
  { id: 'ActivityLog', content: { description: 'The log of a job.', schema: z.toJSONSchema(activityLog) } },
  ...ACCESS_TYPES,
];
