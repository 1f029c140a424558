import type { Run } from '../src/runs/run-schema.js';
import type { Yard } from './yard.js';

export interface Haul {
  path: string;
  subject?: string;
  answered?: number;
  missed?: number;
  late?: number;
}

export interface CaseEvidence {
  yard: Pick<Yard, 'subjects' | 'calls' | 'received'>;
  hauls: Haul[];
  runs: Pick<Run, 'case' | 'needsPerson'>[];
}

type Fate = ReturnType<typeof fateOf>;

const CHECKS = {
  // A mail or a call that may not have arrived is not lost if a person was told so.
  lostCases: ({ hauls, pagesRun, jobs, news, calls, isFlagged }) =>
    hauls.length === 0 || pagesRun === 0 || (!isFlagged && [jobs, news, calls].some(({ length }) => length === 0)),
  lostAnswers: ({ hauls: [haul], jobs }) => jobs.length > 0 && !haul?.answered && !haul?.late,
  doubledWaits: ({ hauls, pagesRun }) =>
    hauls.length > 1 || pagesRun > 1 || hauls.some(({ answered = 0, late = 0 }) => answered + late > 1),
  doubledActs: ({ jobs, news, calls }) => [jobs, news, calls].some(({ length }) => length > 1),
} satisfies Record<string, (fate: Fate) => boolean>;

export type CaseFaults = Record<keyof typeof CHECKS, string[]>;

export function auditCases(evidence: CaseEvidence): CaseFaults {
  const fates = evidence.yard.subjects.map((subject) => fateOf(subject, evidence));
  const found = Object.entries(CHECKS).map(([name, holds]) => [
    name,
    fates.filter(holds).map(({ subject }) => subject),
  ]);
  return Object.fromEntries(found) as CaseFaults;
}

function fateOf(subject: string, { yard, hauls: all, runs }: CaseEvidence) {
  const hauls = all.filter((haul) => haul.subject === subject);
  const mails = yard.received.filter(({ email }) => email.subject === subject);
  const isJob = ({ to }: (typeof mails)[number]): boolean => to.some((address) => address.startsWith('driver@'));
  return {
    ...{ subject, hauls, jobs: mails.filter(isJob), news: mails.filter((mail) => !isJob(mail)) },
    pagesRun: hauls.reduce((sum, { answered = 0, missed = 0 }) => sum + answered + missed, 0),
    calls: yard.calls.filter((call) => call.subject === subject),
    isFlagged: runs.some((run) => run.needsPerson && run.case === hauls[0]?.path),
  };
}
