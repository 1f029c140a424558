// What the recording of interrupted runs and the test that takes them up have in common.
import { defineTool, z } from '../../../src/index.js';
import { say, together, turnOf, use, type Answer, type ApiRequest } from '../../support/anthropic.js';
import type { Dump } from '../dump.js';

/** A database of 0.1.0 at the moment when its process died. */
export interface Interrupted {
  database: Dump;
  /** The id of each run, by the words in its title. */
  runs: Record<string, string>;
  smtpPort: number;
  /** What had left by then: the subjects of the replies, and what was paid for. */
  sent: string[];
  paid: string[];
}

/** Another system, in which nothing can be taken back. */
export function payTool(paid: string[]) {
  return defineTool({
    name: 'Pay',
    title: 'Pay',
    description: 'Pays.',
    input: z.object({ what: z.string() }),
    effect: 'outside',
    run: async ({ what }) => (paid.push(what), JSON.stringify({ receipt: `R-${what}` })),
  });
}

const note = (name: string, amount = 1) =>
  use('Create', { node: { namespace: 'Lab', name, nodeType: 'Lab/Note', content: { amount, about: name } } });
const delegate = (agentName: string, task: string) => use('delegate_to_agent', { agentName, task });
const claim = (number: number) => {
  const content = { policyNumber: `POL-2026-${9000 + number}`, lossDate: '2026-06-03', description: 'A branch fell.' };
  return use('Create', { node: { namespace: 'Insurance/Claims', name: 'Storm', nodeType: 'Claim', content } });
};
const reply = use('Reply', { body: 'We have your claim.' });

/** An agent's lines, by the cue in its task or in the subject of its mail. */
const LINES: Record<string, Answer[]> = {
  'cue-filed': [claim(1), reply, say('Filed.')],
  'cue-undecided': [claim(2), reply, say('Filed.')],
  'cue-answered': [claim(3), together(reply, use('Escalate', { reason: 'A person must call back.' }))],
  'cue-writing': [note('writing'), note('written'), say('Both are there.')],
  'cue-paying': [use('Pay', { what: 'paying' }), say('Paid.')],
  'cue-paid': [use('Pay', { what: 'paid' }), say('Paid.')],
  'cue-limited': [note('limited'), say('Finished.')],
  'cue-lead': [
    together(delegate('Worker', 'cue-quick'), delegate('Worker', 'cue-slow'), delegate('Careful', 'cue-large')),
    say('All three are done.'),
  ],
  'cue-quick': [note('quick'), say('One.')],
  'cue-slow': [note('slow'), say('Two.')],
  'cue-large': [note('large', 500), say('Three.')],
  'cue-chat': [say('The first answer.'), say('The second answer.')],
};

export function lineFor(request: ApiRequest): Answer {
  const cue = JSON.stringify(request.messages[0]).match(/cue-\w+/g) ?? [];
  return LINES[cue.at(-1) ?? '']?.[turnOf(request)] ?? say('No line.');
}
