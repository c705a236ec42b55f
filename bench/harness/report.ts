import { execFileSync } from 'node:child_process';
import { statfsSync } from 'node:fs';
import { availableParallelism, cpus, machine, tmpdir, totalmem, type } from 'node:os';
import { postgresProgram } from '../../test/support/servers/postgres.ts';
import { type Program, requireProgram } from '../../test/support/servers/programs.ts';
import { redisProgram } from '../../test/support/servers/redis.ts';
import type { Result } from './compare.ts';

const TMPFS_MAGIC = 0x01021994;
const MAX_SPREAD = 1.3;

/** A Markdown table, with each median as a ratio of the first. */
export function formatResults(unit: string, results: Result[]): string {
  const medians = results.map(({ samples }) => median(samples.map((sample) => sample.perSecond)));
  const [reference = Number.NaN] = medians;
  const header = ['Set-up', `Median ${unit}`, 'Ratio', 'Each run', 'Shed'];
  const rows = results.map(({ name, samples }, index) => [
    name,
    whole(medians[index] as number),
    `${((medians[index] as number) / reference).toFixed(2)}×`,
    samples.map((sample) => whole(sample.perSecond)).join(' / '),
    whole(samples.reduce((sum, sample) => sum + sample.shed, 0)),
  ]);
  return formatTable(header, rows);
}

export function formatTable(header: string[], rows: string[][]): string {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column]?.length ?? 0)));
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

/** Other work on the machine slows the set-ups unequally, so it bends the ratios as well as the rates. */
export function findUnsteady(results: Result[]): string[] {
  return results.flatMap(({ name, samples }) => {
    const rates = samples.map((sample) => sample.perSecond);
    const spread = Math.max(...rates) / Math.min(...rates);
    if (spread <= MAX_SPREAD) return [];
    return `Warning: the runs of "${name}" differ by ${spread.toFixed(1)}×. Measure again on a quiet machine.`;
  });
}

export function describeMachine(): string {
  const gib = (totalmem() / 2 ** 30).toFixed(0);
  const lines = [
    `Machine: ${availableParallelism()} cores (${cpus()[0]?.model}), ${gib} GiB, ${type()} ${machine()}`,
    `Node ${process.versions.node}, Redis ${versionOf(redisProgram)}, PostgreSQL ${versionOf(postgresProgram)}`,
  ];
  if (statfsSync(tmpdir()).type === TMPFS_MAGIC) {
    lines.push(`Warning: ${tmpdir()} is in memory, so commits reached no disk. Set TMPDIR to a folder on one.`);
  }
  return lines.join('\n');
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = sorted.slice(Math.floor((sorted.length - 1) / 2), Math.floor(sorted.length / 2) + 1);
  return middle.reduce((sum, value) => sum + value, 0) / middle.length;
}

export function whole(value: number): string {
  return Math.round(value).toLocaleString('en-US');
}

function versionOf(program: Program): string {
  const banner = execFileSync(requireProgram(program), ['--version'], { encoding: 'utf8' });
  return /\d+(\.\d+)+/.exec(banner)?.[0] ?? banner.trim();
}
