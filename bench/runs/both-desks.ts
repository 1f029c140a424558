// The desk in Meshflow and in LangGraph, on the same services, model and SMTP server.
import { withServices, withSmtp } from '../support/services.js';
import { withLangGraph } from './langgraph.js';
import { withMeshflow, type Meshflow, type Setup } from './meshflow.js';
import { withModel, type ModelOptions } from './model.js';
import type { Program } from './programs.js';
import { BY_AGENT, ROUTINE, type Case } from './script.js';

export interface Side extends Program {
  handle(mail: Case): Promise<unknown>;
}

export interface Desks {
  services: Setup['services'];
  meshflow: Meshflow;
  langGraph: Side & { database: string };
}

/** Throws if `work` has not led to one sent reply for each routine mail, and to the model calls of each kind. */
export function withDesks(options: ModelOptions, work: (desks: Desks) => Promise<void>): Promise<void> {
  return withServices((services) =>
    withSmtp((smtp) => withModel(options, (model) => withBoth({ services, smtp, model }, work))),
  );
}

async function withBoth(setup: Setup, work: (desks: Desks) => Promise<void>): Promise<void> {
  const { services, model, smtp } = setup;
  const due = { calls: 0, replies: 0 };
  function counting<Result>(handle: (mail: Case) => Promise<Result>): typeof handle {
    return (mail) => {
      due.calls += (mail.pieces ? ROUTINE : BY_AGENT).modelCalls;
      if (mail.pieces) due.replies += 1;
      return handle(mail);
    };
  }

  await withMeshflow(setup, async (ours) => {
    const meshflow = { ...ours, handle: counting(ours.handle), post: counting(ours.post) };
    for (const kind of [ROUTINE, BY_AGENT]) await meshflow.handle(kind.mail(0));
    await withLangGraph(setup, ({ db, ...theirs }) =>
      work({
        services,
        meshflow,
        langGraph: { ...theirs, database: db.databaseName, handle: counting(theirs.handle) },
      }),
    );
  });
  const done = { calls: (await model.seen()).calls, replies: smtp?.received.length };
  if (done.calls !== due.calls || done.replies !== due.replies) {
    throw new Error(`The figures do not hold: ${JSON.stringify(due)} were due, and ${JSON.stringify(done)} made.`);
  }
}
