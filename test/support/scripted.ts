import { randomUUID } from 'node:crypto';
import { asksPurpose, choose, say, startAnthropic, turnOf, type Answer, type ApiRequest } from './anthropic.js';
import { startTestPlatform } from './platform.js';
import { workAt } from './work.js';

type Line = Answer | ((request: ApiRequest) => Answer | Promise<Answer>);

export type Scripted = Awaited<ReturnType<typeof startScripted>>;

/** A platform whose model follows scripts. A task or mail picks its script by holding the script's cue. */
export async function startScripted(options: Parameters<typeof startTestPlatform>[0] = {}) {
  const scripts = new Map<string, Line[]>();
  const cueOf = (request: ApiRequest) =>
    JSON.stringify(request.messages[0])
      .match(/cue-\w+/g)
      ?.at(-1);
  const anthropic = await startAnthropic((request) => {
    if (asksPurpose(request)) return choose('claim');
    const lines = scripts.get(cueOf(request) ?? '') ?? [say('No script.')];
    const line = lines[Math.min(turnOf(request), lines.length - 1)]!;
    return typeof line === 'function' ? line(request) : line;
  });
  const env = { ANTHROPIC_BASE_URL: anthropic.url, ANTHROPIC_API_KEY: 'any', ...options.env };
  const running = await startTestPlatform({ ...options, env });
  return {
    ...running,
    ...workAt(running.api),
    anthropic,
    /** One line a turn; the last one repeats. Returns the cue. */
    script(...lines: Line[]) {
      const cue = `cue-${randomUUID().slice(0, 8)}`;
      scripts.set(cue, lines);
      return cue;
    },
    turnsOf: (cue: string) => anthropic.requests.filter((request) => !asksPurpose(request) && cueOf(request) === cue),
    async stop() {
      await running.stop();
      await anthropic.close();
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
