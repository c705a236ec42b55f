import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Outcome } from './drill.ts';
import { KINDS, type Plan } from './plan.ts';
import type { Stage } from './stage/stage.ts';

const SHOWN_PROBLEMS = 8;

export interface Finished {
  plan: Plan;
  tookMs: number;
  /** Empty if it passed. */
  problems: string[];
  answers: number;
  agreedMs: number | undefined;
  resumedMs: number | undefined;
}

const seconds = (ms: number | undefined): string => (ms === undefined ? '-' : `${(ms / 1_000).toFixed(1)} s`);

export function describeDrill({ plan, tookMs, problems, answers, agreedMs, resumedMs }: Finished): string {
  const resumed = resumedMs === undefined ? '' : `, sold again after ${seconds(resumedMs)}`;
  const lines = [
    `${problems.length === 0 ? 'ok    ' : 'FAILED'} seed ${plan.seed}: ${plan.faults.join(' + ')}, ` +
      `breaker ${plan.openSeconds} s, ${answers} answers${resumed}, agreed after ${seconds(agreedMs)}, took ${seconds(tookMs)}`,
    ...problems.slice(0, SHOWN_PROBLEMS),
  ];
  if (problems.length > SHOWN_PROBLEMS) lines.push(`and ${problems.length - SHOWN_PROBLEMS} more`);
  return lines.join('\n       ');
}

/** Writes the record, the rows and the instances' logs into a new folder, and returns it. */
export function keepEvidence(stage: Stage, outcome: Outcome | undefined): string {
  const folder = mkdtempSync(join(tmpdir(), 'spillway-failed-drill-'));
  if (outcome) writeFileSync(join(folder, 'evidence.json'), JSON.stringify(outcome));
  for (const { name, log } of stage.instances) writeFileSync(join(folder, `${name}.log`), `${log.join('\n')}\n`);
  return folder;
}

export function summarize(all: Finished[]): string {
  const row = (name: string, drills: Finished[]): string[] => {
    const worst = (time: 'agreedMs' | 'resumedMs'): string => {
      const times = drills.flatMap((drill) => drill[time] ?? []);
      return seconds(times.length === 0 ? undefined : Math.max(...times));
    };
    const failed = drills.filter((drill) => drill.problems.length > 0);
    return [name, String(drills.length), String(failed.length), worst('agreedMs'), worst('resumedMs')];
  };
  const ofKind = (kind: string): Finished[] => all.filter(({ plan }) => plan.kind === kind);
  const rows = [
    ['Fault', 'Drills', 'Failed', 'Worst: agreed', 'Worst: sold again'],
    ...KINDS.filter((kind) => ofKind(kind).length > 0).map((kind) => row(kind, ofKind(kind))),
    row('all', all),
  ];
  const widths = [28, 6, 8, 15, 19];
  const pad = (cell: string, at: number): string => cell[at === 0 ? 'padEnd' : 'padStart'](widths[at] as number);
  return rows.map((cells) => cells.map(pad).join('')).join('\n');
}
