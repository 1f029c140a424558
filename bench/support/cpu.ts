import { execFile } from 'node:child_process';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { duration, note } from './report.js';

const PROGRAMS = { Node: basename(process.execPath), MongoDB: 'mongod', Temporal: 'temporal' };

/** Of this process and its children, by program. `ps` counts whole seconds, so it suits only long work. */
async function cpuSeconds(): Promise<Map<string, number>> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=,ppid=,time=,args=']);
  const seconds = new Map<string, number>();
  for (const line of stdout.trim().split('\n')) {
    const [pid, parent, time = '', command = ''] = line.trim().split(/\s+/);
    if (![pid, parent].includes(String(process.pid))) continue;
    const used = time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
    seconds.set(basename(command), (seconds.get(basename(command)) ?? 0) + used);
  }
  return seconds;
}

/** Adds up the processor time of several stretches of work. */
export class CpuMeter {
  private readonly seconds = new Map<string, number>();

  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    const before = await cpuSeconds();
    const result = await work();
    for (const [program, after] of await cpuSeconds()) {
      this.seconds.set(program, (this.seconds.get(program) ?? 0) + after - (before.get(program) ?? 0));
    }
    return result;
  }

  report(label: string, pieces: number): void {
    const each = (program: string) => duration((1000 * (this.seconds.get(program) ?? 0)) / pieces);
    const shares = Object.entries(PROGRAMS).map(([title, program]) => `${title} ${each(program)}`);
    note(label, shares.join(', '));
  }
}
