import { ADMIN, type Caller } from '../mesh/caller.js';
import type { Rename } from '../mesh/storage/renamed.js';
import { followRename } from './follow-rename.js';
import type { RunParts } from './create-runs.js';
import { LIVE, OPEN } from './run-record.js';
import type { Run } from './run-schema.js';
import type { MailRunRequest } from './run-service.js';
import type { MailCommit } from './starter.js';
import { apply, requireReview } from './transitions.js';

/** What the mail service needs of runs. */
export interface MailRuns {
  /** Stores the run, then starts it if it can. While Temporal is down it is started later. */
  startMail(request: MailRunRequest, commit?: MailCommit): Promise<Run>;
  get(caller: Caller, id: string): Promise<Run>;
  /** Has a person confirm whatever the thread's running runs do from here on. */
  holdThread(thread: string, reason: string): Promise<void>;
  /** Takes the runs of a space's mail along to its new name. Safe to repeat. */
  followRename(rename: Rename): Promise<void>;
}

export function createMailRuns(parts: RunParts): MailRuns {
  return {
    startMail: async (request, commit) => parts.viewerFor(ADMIN).run(await parts.starter.startMail(request, commit)),
    async get(caller, id) {
      const viewer = parts.viewerFor(caller);
      return viewer.run(await parts.queries.record(viewer, id));
    },
    async holdThread(thread, reason) {
      for await (const run of parts.runs.find({ thread, kind: 'mail', ...OPEN, ...LIVE }))
        await apply(parts.runs, run, requireReview(reason));
    },
    followRename: (rename) => followRename(parts.runs, rename),
  };
}
