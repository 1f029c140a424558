import { readFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { countTokens } from 'gpt-tokenizer';
import type { TypeContent } from '../../../src/mesh/node-type.js';
import { readingQuestion, sortingQuestion, type SortingTask } from '../../../src/reading/index.js';
import { taskOf } from './answers.js';

const seed = (path: string): string => readFileSync(`seeds/${path}`, 'utf8');
const contentOf = <Content>(path: string): Content =>
  (JSON.parse(seed(`${path}.json`)) as { content: Content }).content;

it('sorts and reads a routine mail of the insurance example in few tokens', () => {
  const purposes = ['claim', 'inquiry', 'request'].map((id) => ({
    ...contentOf<SortingTask['purposes'][number]>(`Insurance/Purpose/${id}`),
    id,
  }));
  const task = taskOf('A pipe burst in our kitchen on 3 March, and the floor is ruined. '.repeat(8), {
    extracts: { Claim: contentOf<TypeContent>('NodeType/Claim') },
    prose: [{ path: 'Instructions', text: seed('Insurance/Claims/Instructions.md').split('\n---\n').at(-1) ?? '' }],
    judges: { isOwnLoss: { ask: 'Does the sender report a new loss of their own?' } },
    asksVeto: true,
  });
  const requests = [sortingQuestion({ purposes, post: task.post }), readingQuestion(task)].map((one) => one.request);
  const texts = requests.flatMap(({ system, messages, format }) => [system, JSON.stringify([messages, format])]);

  expect(countTokens(texts.join('\n'))).toBeLessThan(4000);
  expect(texts.join()).not.toMatch(/aliases|notNear/);
});
