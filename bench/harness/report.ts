import { execFileSync } from 'node:child_process';
import { statfsSync } from 'node:fs';
import { availableParallelism, cpus, machine, tmpdir, totalmem, type } from 'node:os';
import { bunProgram, type Runtime } from '../../test/support/runtimes.ts';
import { postgresProgram } from '../../test/support/servers/postgres.ts';
import { type Program, requireProgram } from '../../test/support/servers/programs.ts';
import { redisProgram } from '../../test/support/servers/redis.ts';
import type { Figure, Result } from './compare.ts';

const TMPFS_MAGIC = 0x01021994;
const MAX_SPREAD = 1.3;

/** A result as it is printed and saved. */
export interface Row extends Result {
  median: number;
  ratio?: number;
}

export function toRows(results: Result[]): Row[] {
  const rateOf = ({ samples }: Result): number => median(samples.map((sample) => sample.perSecond));
  return results.map((result) => {
    const reference = result.id ? results.find(({ id }) => id === result.against) : results[0];
    return { ...result, median: rateOf(result), ratio: reference && rateOf(result) / rateOf(reference) };
  });
}

/** A Markdown table, without the columns that no row has. */
export function formatRows(unit: string, rows: Row[]): string {
  const admitted = ({ samples }: Row): number[] => samples.flatMap((sample) => sample.admittedPerSecond ?? []);
  const columns: Record<string, (row: Row) => string> = {
    'Set-up': ({ name }) => name,
    [`Median ${unit}`]: (row) => whole(row.median),
    Ratio: ({ ratio }) => (ratio === undefined ? '' : `${ratio.toFixed(2)}×`),
    Target: ({ ratio, target }) => (ratio && target ? `≥ ${target}×, ${ratio >= target ? 'met' : 'missed'}` : ''),
    'Admitted/s': (row) => (admitted(row).length > 0 ? whole(median(admitted(row))) : ''),
    'Each run': ({ samples }) => samples.map((sample) => whole(sample.perSecond)).join(' / '),
    'Size of a run': ({ size }) => (size ? whole(size) : ''),
    Shed: ({ samples }) => whole(samples.reduce((sum, sample) => sum + sample.shed, 0)),
  };
  const used = Object.entries(columns).filter(([, cell]) => rows.some(cell));
  return formatTable(
    used.map(([header]) => header),
    rows.map((row) => used.map(([, cell]) => cell(row))),
  );
}

export function formatFigures(figures: Figure[]): string {
  const rows = figures.map(({ name, unit, runs, aim }) => [
    name,
    `${short(median(runs))} ${unit}`,
    aim === undefined ? '' : `≤ ${aim} ${unit}, ${median(runs) <= aim ? 'met' : 'missed'}`,
    runs.map(short).join(' / '),
  ]);
  return formatTable(['Figure', 'Median', 'Aim', 'Each run'], rows);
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

export function describeMachine(runtime: Runtime): string {
  const gib = (totalmem() / 2 ** 30).toFixed(0);
  const lines = [
    `Machine: ${availableParallelism()} cores (${cpus()[0]?.model}), ${gib} GiB, ${type()} ${machine()}`,
    `Node ${process.versions.node}, Redis ${versionOf(redisProgram)}, PostgreSQL ${versionOf(postgresProgram)}`,
  ];
  if (runtime === 'bun') lines.push(`This build of Spillway ran on Bun ${versionOf(bunProgram)}.`);
  if (statfsSync(tmpdir()).type === TMPFS_MAGIC) {
    lines.push(`Warning: ${tmpdir()} is in memory, so commits reached no disk. Set TMPDIR to a folder on one.`);
  }
  return lines.join('\n');
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = sorted.slice(Math.floor((sorted.length - 1) / 2), Math.floor(sorted.length / 2) + 1);
  return middle.reduce((sum, value) => sum + value, 0) / middle.length;
}

export function whole(value: number): string {
  return Math.round(value).toLocaleString('en-US');
}

export function short(value: number): string {
  return value.toLocaleString('en-US', { maximumFractionDigits: 1 });
}

function versionOf(program: Program): string {
  const banner = execFileSync(requireProgram(program), ['--version'], { encoding: 'utf8' });
  return /\d+(\.\d+)+/.exec(banner)?.[0] ?? banner.trim();
}
