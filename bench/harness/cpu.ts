import { readdirSync, readFileSync } from 'node:fs';

/** Process ids by the name under which they are reported. Their children count too. */
export type Programs = Record<string, number[]>;

/** Linux reports in hundredths of a second, whatever its own tick. */
const TICK_MS = 10;

/** Returns a function that gives each program's CPU milliseconds since this call. */
export function watchCpu(programs: Programs): () => Record<string, number> {
  const before = readProcesses();
  return () => {
    const after = readProcesses();
    return Object.fromEntries(
      Object.entries(programs).map(([name, pids]) => [name, usedBy(pids, after) - usedBy(pids, before)]),
    );
  };
}

export function microsEach(cpuMs: Record<string, number>, requests: number): Record<string, number> {
  return Object.fromEntries(Object.entries(cpuMs).map(([name, ms]) => [name, (ms * 1000) / requests]));
}

interface Process {
  pid: number;
  parent: number;
  cpuMs: number;
}

function usedBy(pids: number[], processes: Process[]): number {
  const own = processes.filter(({ pid, parent }) => pids.includes(pid) || pids.includes(parent));
  return own.reduce((sum, { cpuMs }) => sum + cpuMs, 0);
}

function readProcesses(): Process[] {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      let stat: string;
      try {
        stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
      } catch {
        // It has ended since the listing.
        return [];
      }
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      // User and system time, its own and that of the children that have ended.
      const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
      return { pid: Number(pid), parent: Number(fields[1]), cpuMs: ticks * TICK_MS };
    });
}
