import { plural } from '../../../common/plural.js';
import { isObject } from '../../../common/json.js';
import type { ReplyStatus } from '../../../mail/email.js';
import type { NodeRef } from '../../../mesh/node.js';
import { isRule } from '../../../hindsight/rules.js';
import type { Run, Step } from '../../../runs/run-schema.js';
import { nodePage, reviewPage, runPage } from '../addresses.js';
import { typeIdOf, type NodeSummary } from '../api/lookups.js';
import { humanise, OPERATIONS } from '../format.js';
import { unpacked } from '../ui/value.js';

export const LANES = ['People', 'Rules', 'Records'] as const;

export type StationKind =
  'message' | 'purpose' | 'rule' | 'reading' | 'review' | 'lookup' | 'write' | 'call' | 'reply' | 'hand-over' | 'fault';

/** One stop on the path that a run took. */
export interface Station {
  kind: StationKind;
  lane: (typeof LANES)[number];
  /** What happened there. */
  caption: string;
  /** Without it, the nodes are the title. */
  title?: string;
  href?: string;
  nodes: NodeRef[];
}

export interface Outbound {
  path: string;
  status?: ReplyStatus;
}

const FATES: Record<ReplyStatus | 'Gone', string> = {
  Draft: 'Drafted, and not sent',
  Sending: 'Waiting to go',
  Sent: 'Sent',
  Failed: 'Could not be sent',
  Unknown: 'May or may not have been sent',
  Gone: 'Discarded, and never sent',
};

type Lookup = (path: string) => NodeSummary | undefined;

/** Boils the steps down to what a person wants to know: which rules led to which records. */
export function stationsOf(run: Run, steps: Step[], lookUp: Lookup, sent?: Outbound[]): Station[] {
  const start: Station = {
    kind: 'message',
    lane: 'People',
    caption: run.mailbox ? 'Message from' : 'Task from',
    title: run.sender ?? run.startedBy,
    nodes: [],
  };
  const isEvent = !run.email && (run.trigger ?? (run.mailbox && run.case));
  return [
    isEvent ? { ...start, caption: run.trigger ? 'Trigger' : 'Deadline', title: run.title } : start,
    ...latestPass(steps).flatMap((step) => stationOfMail(run, step, sent) ?? stationOf(step, lookUp) ?? []),
    ...reviewOf(run),
  ];
}

/** What has become of the mail is asked of the mail. The step only knows that it was written. */
function stationOfMail(run: Run, { tool, input, refused, isError }: Step, sent?: Outbound[]): Station | undefined {
  if ((tool !== 'Reply' && tool !== 'Send') || refused || isError) return undefined;
  const paths = (tool === 'Reply' ? run.replies : run.mails) ?? [];
  const states = paths.map((path) => sent?.find((mail) => mail.path === path)?.status);
  const [only = 'Gone', ...others] = new Set(states);
  const isKnown = run.status !== 'running' && (sent !== undefined || paths.length === 0) && others.length === 0;
  const caption = tool === 'Reply' ? 'Reply' : `Mail to ${isObject(input) ? String(input.to) : 'a party'}`;
  return {
    kind: 'reply',
    lane: 'People',
    caption,
    title: isKnown ? FATES[only] : 'Written; see the conversation for how it stands',
    nodes: [],
  };
}

function reviewOf({ id, review, reviewed }: Run): Station[] {
  const station = { kind: 'review', lane: 'People', caption: 'Review', href: reviewPage(id) } as const;
  const title = review === 'open' ? 'Waits for a person' : `${humanise(review ?? '')} by ${reviewed?.by ?? 'a person'}`;
  return review ? [{ ...station, title, nodes: [] }] : [];
}

/** A fresh retry starts a new pass, whose number leads the ids of its steps. */
function latestPass(steps: Step[]): Step[] {
  const passOf = (step?: Step): string | undefined => step?.id.split('/')[0];
  return steps.filter((step) => passOf(step) === passOf(steps.at(-1)));
}

function stationOf(step: Step, lookUp: Lookup): Station | Station[] | undefined {
  const named = step.label.replace(/^\w+: /, '');
  if (step.kind === 'purpose') {
    return named.split(', ').map((purpose, index, all) => {
      const nodes = step.read.filter(({ path }) => path.endsWith(`/${purpose}`)).slice(0, 1);
      const caption = all.length > 1 ? `Purpose of request ${index + 1}` : 'Purpose';
      const title = nodes.length > 0 ? undefined : purpose === 'none' ? 'None matched' : purpose;
      return { kind: 'purpose', lane: 'Rules', caption, title, nodes };
    });
  }
  if (step.kind === 'reading')
    return { kind: 'reading', lane: 'People', caption: step.label, title: readingOf(step), nodes: [] };
  if (step.kind === 'review') return { kind: 'write', lane: 'Records', caption: step.label, nodes: step.wrote };
  if (step.kind === 'instructions') {
    const nodes = step.read.filter(({ path }) => path === named);
    const caption = step.id.endsWith('/page') ? 'Further instructions' : 'Instructions';
    return { kind: 'rule', lane: 'Rules', caption, title: nodes.length > 0 ? undefined : named, nodes };
  }
  return step.kind === 'tool' ? stationOfCall(step, lookUp) : undefined;
}

/** A line of a reading is a name with either its answer or, as JSON, the values of a type. */
function readingOf({ text = '' }: Step): string {
  const said = text.split('\n').flatMap((line) => {
    const [, name, answer] = /^([\w/]+): (.*)$/.exec(line) ?? [];
    if (!name) return line;
    const values = unpacked(answer);
    return (isObject(values) ? Object.entries(values) : [[name, answer] as const]).map(
      ([field, value]) => `${humanise(field)}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
    );
  });
  return said.join(' · ') || 'Nothing';
}

function stationOfCall(
  { tool = '', input, text, read, wrote, refused, isError, childRun }: Step,
  lookUp: Lookup,
): Station | undefined {
  const given = (key: string): string | undefined =>
    isObject(input) && typeof input[key] === 'string' ? input[key] : undefined;
  const [firstWrite] = wrote;
  if (refused || isError) {
    return {
      kind: 'fault',
      lane: 'Records',
      caption: `${humanise(tool)} ${refused ? 'was refused' : 'failed'}`,
      // What follows the first line is advice for a model.
      title: text?.split('\n', 1)[0]?.replace(/^Error: /, ''),
      nodes: [],
    };
  }
  if (tool === 'Notify' || tool === 'Assign')
    return {
      kind: 'call',
      lane: 'People',
      caption: tool === 'Notify' ? 'Told' : 'Assigned to',
      title: given('to'),
      nodes: [],
    };
  if (tool === 'Expect') return { kind: 'call', lane: 'People', caption: 'Waits', title: text, nodes: [] };
  if (tool === 'Escalate')
    return { kind: 'hand-over', lane: 'People', caption: 'Handed over', title: given('reason'), nodes: [] };
  if (childRun)
    return {
      kind: 'call',
      lane: 'Rules',
      caption: 'Delegated to',
      title: given('agentName') ?? 'An agent',
      href: runPage(childRun),
      nodes: [],
    };
  if (firstWrite) {
    const nodes = wrote.map(({ path, version, operation }) => ({
      path,
      version: operation === 'delete' ? version - 1 : version,
    }));
    return { kind: 'write', lane: 'Records', caption: OPERATIONS[firstWrite.operation], nodes };
  }
  if (tool === 'Search') {
    const sought = /nodeType:"?([\w/]+)/.exec(given('query') ?? '')?.[1];
    const caption = sought ? `Looked for: ${typeIdOf({ nodeType: sought })}` : 'Searched';
    return {
      kind: 'lookup',
      lane: 'Records',
      caption,
      title: read.length === 0 ? 'Nothing found' : undefined,
      nodes: read,
    };
  }
  return stationOfRead(tool, read, lookUp, given('path'));
}

function stationOfRead(tool: string, read: NodeRef[], lookUp: Lookup, path?: string): Station | undefined {
  const [first] = read;
  if (!first)
    return {
      kind: 'call',
      lane: 'Records',
      caption: 'Called',
      title: humanise(tool),
      href: path && nodePage(path.replace(/^@/, '')),
      nodes: [],
    };
  const node = lookUp(first.path);
  if (!node || !isRule(node))
    return {
      kind: 'lookup',
      lane: 'Records',
      caption: read.length > 1 ? `Read ${plural(read.length, 'node')}` : 'Read',
      nodes: read,
    };
  const caption =
    { NodeType: 'Fields of', Instructions: 'Further instructions', Skill: 'Skill' }[typeIdOf(node)] ?? 'Read';
  return { kind: 'rule', lane: 'Rules', caption, nodes: read };
}
