import type { Runtime } from '../../test/support/runtimes.ts';
import type { Stage } from './stage.ts';

export interface Options {
  repeats: number;
  /** Requests in each measured run. */
  size: number;
  /** The id of the one contender to run. */
  only?: string;
  /** The commit whose build this one is compared with. Peers do not run then. */
  against?: string;
}

export interface Scenario {
  title: string;
  unit: string;
  /** The default for `--size`, where it is not the usual one. */
  size?: number;
  /** What `--only` may name. */
  ids?: string[];
  /** What a reader must know to judge the figures, above all any departure from the default settings. */
  notes?: string[];
  /** Throws if a program that only this scenario needs is missing. */
  check?(options: Pick<Options, 'only' | 'against'>): unknown;
  run(stage: Stage, options: Options): Promise<Result[] | Findings>;
}

export interface Sample {
  /** Right answers only. */
  perSecond: number;
  /** Requests turned away for load. They cost time and earn nothing. */
  shed: number;
  /** Purchases accepted a second, up to the last answer, whether committed by then or not. */
  admittedPerSecond?: number;
  /** Microseconds for each request, by program. */
  cpu?: Record<string, number>;
}

export interface Contender {
  name: string;
  /** The part of `size` that it is given, so that a slow contender's run lasts no longer than a quick one's. */
  share?: number;
  measure(size: number): Promise<Sample>;
}

/** Where a contender stands in a table. Without an id, a result is a ratio of the first. */
export interface Standing {
  id: string;
  /** The id of the contender that it is a ratio of. */
  against?: string;
  /** The least ratio aimed for. */
  target?: number;
}

export interface Entrant extends Omit<Standing, 'target'> {
  /** The least ratio aimed for, on every runtime or on each. */
  target?: number | Partial<Record<Runtime, number>>;
  /** It is not Spillway, so it is the same for every build. */
  peer?: true;
  start(stage: Stage, options: Options): Promise<Contender>;
}

export interface Result extends Partial<Standing> {
  name: string;
  /** Requests in each run. */
  size?: number;
  samples: Sample[];
}

/** A measurement that is not a rate. */
export interface Figure {
  name: string;
  unit: string;
  runs: number[];
  /** The most aimed for. */
  aim?: number;
}

export interface Findings {
  results: Result[];
  figures: Figure[];
}

export async function runScenario(scenario: Scenario, stage: Stage, options: Options): Promise<Findings> {
  const found = await scenario.run(stage, options);
  return Array.isArray(found) ? { results: found, figures: [] } : found;
}

/** The part of a scenario that compares entrants. Only those that will run are started. */
export function contest(entrants: Entrant[]) {
  return {
    ids: entrants.map(({ id }) => id),
    async run(stage: Stage, options: Options): Promise<Result[]> {
      const chosen = entrants.filter(({ id, peer }) => id === (options.only ?? id) && !(peer && options.against));
      const contenders: Contender[] = [];
      for (const entrant of chosen) contenders.push(await entrant.start(stage, options));
      const results = await alternate(contenders, options);
      return chosen.map(({ id, against, target }, index) => ({
        id,
        against,
        target: typeof target === 'object' ? target[stage.runtime] : target,
        ...(results[index] as Result),
      }));
    },
  };
}

/** Warms each contender up, then has them take turns, so that a slow spell of the machine falls on all alike. */
export async function alternate(contenders: Contender[], { repeats, size }: Options): Promise<Result[]> {
  const sizeOf = ({ share = 1 }: Contender): number => Math.ceil(size * share);
  for (const contender of contenders) await measureAloud('warm-up', contender, Math.ceil(sizeOf(contender) / 2));

  const rows = contenders.map((contender) => ({ contender, samples: [] as Sample[] }));
  for (let repeat = 0; repeat < repeats; repeat++) {
    // The order rotates, as whoever runs next inherits the last one's vacuuming and checkpoints.
    const first = repeat % rows.length;
    for (const { contender, samples } of [...rows.slice(first), ...rows.slice(0, first)]) {
      samples.push(await measureAloud(`run ${repeat + 1}/${repeats}`, contender, sizeOf(contender)));
    }
  }
  return rows.map(({ contender, samples }) => ({ name: contender.name, size: sizeOf(contender), samples }));
}

/** Progress goes to stderr, which leaves stdout to the report. */
export async function measureAloud(phase: string, contender: Contender, size: number): Promise<Sample> {
  const sample = await contender.measure(size).catch((cause) => {
    throw new Error(`${contender.name} failed in ${phase}`, { cause });
  });
  const costs = Object.entries(sample.cpu ?? {}).map(([program, micros]) => `${program} ${micros.toFixed(1)}`);
  const cpu = costs.length > 0 ? `  (CPU µs a request: ${costs.join(', ')})` : '';
  console.error(`${phase.padEnd(9)} ${sample.perSecond.toFixed(0).padStart(7)}/s  ${contender.name}${cpu}`);
  return sample;
}
