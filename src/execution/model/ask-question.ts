import { filesSeenIn, type Attachment, type Models, type ModelTier, type Unusable } from '../../providers/model.js';
import type { Question } from '../../reading/index.js';
import type { Entry } from '../../runs/entry-log.js';
import type { Course, Performed } from '../course.js';
import { askModel } from './ask-model.js';

const MALFORMED = {
  cause: 'malformed',
  reason: 'The model did not answer in the form that was asked for.',
  again: true,
} as const;

export interface Asking<Answer, Data> {
  key: string;
  label: string;
  kind: 'purpose' | 'reading';
  models: Models;
  tier: ModelTier;
  outputTokens: number;
  /** All that decides the answer. It is known without opening any file. */
  fingerprint(): string;
  question(): Promise<Question<Answer>>;
  /** `seen` are the files that the model was shown, and `said` is its answer as it came. */
  toEntry(answer: Answer, seen: Attachment[], said: string): Performed<Data>;
  reuse?(recorded: Entry<Data>): Promise<Performed<Data>> | Performed<Data>;
  isSlowToReuse?: boolean;
}

export type Failure = Pick<Unusable, 'cause' | 'reason' | 'again'>;
type Answered<Data> = Data | { failure: Failure };

/** Asks for an answer of a fixed form, and once more if that can help. */
export async function askQuestion<Answer, Data extends object>(
  course: Course,
  asking: Asking<Answer, Data>,
): Promise<Answered<Data>> {
  const hasFailed = ({ data }: Entry<Answered<Data>>): boolean => 'failure' in data;
  const entry = await course.retrying(asking.key, hasFailed, async (key) => {
    const first = await askOnce(course, key, asking);
    return 'failure' in first.data && first.data.failure.again ? askOnce(course, `${key}/again`, asking) : first;
  });
  return entry.data;
}

function askOnce<Answer, Data extends object>(
  course: Course,
  key: string,
  asking: Asking<Answer, Data>,
): Promise<Entry<Answered<Data>>> {
  const { label, kind, models, tier, outputTokens, isSlowToReuse } = asking;
  let question: Question<Answer>;
  return askModel<Answered<Data>>(course, {
    ...{ key, label, models, outputTokens, isSlowToReuse },
    fingerprint: () => asking.fingerprint(),
    reuse: asking.reuse && ((recorded) => asking.reuse?.(recorded as Entry<Data>) ?? recorded),
    async request() {
      question = await asking.question();
      return { tier, tools: [], ...question.request };
    },
    toEntry(turn, { messages }) {
      const answer = turn.outcome === 'unusable' ? undefined : question.read(turn.text);
      if (turn.outcome !== 'unusable' && answer !== undefined)
        return asking.toEntry(answer, filesSeenIn(turn, messages), turn.text);
      const { cause, reason, again } = turn.outcome === 'unusable' ? turn : MALFORMED;
      return { shown: { kind, label, text: reason, isError: true }, data: { failure: { cause, reason, again } } };
    },
  });
}
