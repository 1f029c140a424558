import { randomUUID } from 'node:crypto';
import {
  isReading,
  isSorting,
  isTranslation,
  readingAnswer,
  sortingAnswer,
  translationAnswer,
  type ReadingScript,
} from './answers.js';
import { say, startAnthropic, turnOf, type Answer, type ApiRequest } from './anthropic.js';
import { startTestPlatform } from './platform.js';
import { addProsePurpose, PROSE_PURPOSE } from './prose-purpose.js';
import { workAt } from './work.js';

type Line = Answer | ((request: ApiRequest) => Answer | Promise<Answer>);

export interface Script {
  /** The mail's requests. By default it has one, for a page of prose alone. */
  requests?: Parameters<typeof sortingAnswer>;
  /** The answer to every reading. By default nothing is found, and the prose has no objection. */
  reading?: ReadingScript | ((request: ApiRequest) => Answer | Promise<Answer>);
  translation?: string;
  /** An agent's lines, one a turn. The last one repeats. */
  turns?: Line[];
}

export type Scripted = Awaited<ReturnType<typeof startScripted>>;

/** A model that follows scripts. A task or mail picks its script by holding the script's cue. */
export async function startScriptedModel() {
  const scripts = new Map<string, Script>();
  const cues = new Map<ApiRequest, string | undefined>();
  const cueOf = (request: ApiRequest) => cues.get(request);
  let lastCue: string | undefined;
  const anthropic = await startAnthropic((request) => {
    const held = JSON.stringify(request.messages[0]).match(/cue-\w+/g);
    // A translation is not shown the mail.
    lastCue = held?.at(-1) ?? (isTranslation(request) ? lastCue : undefined);
    cues.set(request, lastCue);
    const script = scripts.get(cueOf(request) ?? '') ?? {};
    const { requests = [PROSE_PURPOSE], reading, translation = '', turns = [say('No script.')] } = script;
    if (isSorting(request)) return say(sortingAnswer(...requests));
    if (isReading(request)) return typeof reading === 'function' ? reading(request) : say(readingAnswer(reading));
    if (isTranslation(request)) return say(translationAnswer(translation));
    const line = turns[Math.min(turnOf(request), turns.length - 1)]!;
    return typeof line === 'function' ? line(request) : line;
  });
  function scriptAll(script: Script) {
    const cue = `cue-${randomUUID().slice(0, 8)}`;
    scripts.set(cue, script);
    return cue;
  }
  const requestsOf = (cue: string) => anthropic.requests.filter((request) => cueOf(request) === cue);
  const isTurn = (request: ApiRequest) => ![isSorting, isReading, isTranslation].some((is) => is(request));
  return {
    anthropic,
    env: { ANTHROPIC_BASE_URL: anthropic.url, ANTHROPIC_API_KEY: 'any' },
    /** Returns the cue. A translation that does not hold it follows the script of the call before. */
    scriptAll,
    /** An agent's lines alone. Returns the cue. */
    script: (...turns: Line[]) => scriptAll({ turns }),
    /** Every paid call that held the cue. */
    requestsOf,
    turnsOf: (cue: string) => requestsOf(cue).filter(isTurn),
  };
}

/** A platform with such a model. With the seeds, it also has the purpose of `prose-purpose.ts`. */
export async function startScripted(options: Parameters<typeof startTestPlatform>[0] = {}) {
  const model = await startScriptedModel();
  const running = await startTestPlatform({ ...options, env: { ...model.env, ...options.env } });
  if (options.seeds !== false) await addProsePurpose(running.api);
  return {
    ...running,
    ...workAt(running.api),
    ...model,
    async stop() {
      await running.stop();
      await model.anthropic.close();
    },
  };
}

/** Holds a scripted answer back until the test lets it go. */
export function gate(answer: Answer) {
  let open!: () => void;
  let arrive!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  return { open, reached, line: () => (arrive(), opened.then(() => answer)) };
}
