import { sha256 } from '../src/common/hash.js';

export const KINDS = ['worker', 'server', 'mongodb', 'temporal'] as const;
export type Kind = (typeof KINDS)[number];

export interface Shape {
  messages: number;
  cases: number;
  kills: number;
  seed: string;
  servers: number;
  workers: number;
  /** Halfway through, every server and worker is also restarted in turn with SIGTERM. */
  rolling: boolean;
}

/** A signal to one process. Its moment goes by the progress of the work, so a slow machine is hit as hard as a fast one. */
export interface Blow {
  kind: Kind;
  instance: number;
  signal: 'SIGKILL' | 'SIGTERM';
  /** How many replies have reached the SMTP server by then, or have been refused by a clerk. */
  afterReplies: number;
  /** With 0, the last of those may not have been acknowledged yet. */
  afterMs: number;
}

const MAX_DELAY_MS = 1_000;
/** The last blow still finds work in hand. */
const SHARE_UNDER_FIRE = 0.95;

/** The same for the same shape. Of every four kills, each kind gets one. Some fall into the recovery from the last. */
export function planBlows({ messages, kills, seed, servers, workers, rolling }: Shape): Blow[] {
  let draws = 0;
  const below = (limit: number) => parseInt(sha256(`${seed}/${draws++}`).slice(0, 8), 16) % limit;
  const instances = { server: servers, worker: workers, mongodb: 1, temporal: 1 };

  const targets: Pick<Blow, 'kind' | 'instance' | 'signal'>[] = [];
  for (const spared: Kind[] = []; targets.length < kills;) {
    if (spared.length === 0) spared.push(...KINDS);
    const kind = spared.splice(below(spared.length), 1)[0]!;
    targets.push({ kind, instance: below(instances[kind]), signal: 'SIGKILL' });
  }
  const restarts = (rolling ? (['server', 'worker'] as const) : []).flatMap((kind) =>
    Array.from({ length: instances[kind] }, (_, instance) => ({ kind, instance, signal: 'SIGTERM' as const })),
  );
  targets.splice(kills >> 1, 0, ...restarts);

  const moments = targets.map(() => below(Math.ceil(messages * SHARE_UNDER_FIRE))).sort((one, other) => one - other);
  return targets.map((target, index) => ({
    ...target,
    afterReplies: moments[index]!,
    afterMs: below(2) * below(MAX_DELAY_MS),
  }));
}
