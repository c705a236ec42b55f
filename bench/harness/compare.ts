import type { Stage } from './stage.ts';

export interface Options {
  repeats: number;
  /** Requests in each measured run. */
  size: number;
}

export interface Scenario {
  title: string;
  unit: string;
  /** The first result is the one that the others are a ratio of. A scenario that compares nothing prints its own. */
  run(stage: Stage, options: Options): Promise<Result[]>;
}

export interface Sample {
  /** Right answers only. */
  perSecond: number;
  /** Requests turned away for load. They cost time and earn nothing. */
  shed: number;
}

export interface Contender {
  name: string;
  measure(size: number): Promise<Sample>;
}

export interface Result {
  name: string;
  samples: Sample[];
}

/** Warms each contender up, then has them take turns, so that a slow spell of the machine falls on all alike. */
export async function alternate(contenders: Contender[], { repeats, size }: Options): Promise<Result[]> {
  for (const contender of contenders) await measureAloud('warm-up', contender, Math.ceil(size / 4));

  const rows = contenders.map((contender) => ({ contender, samples: [] as Sample[] }));
  for (let repeat = 0; repeat < repeats; repeat++) {
    // The order rotates, as whoever runs next inherits the last one's vacuuming and checkpoints.
    const first = repeat % rows.length;
    for (const { contender, samples } of [...rows.slice(first), ...rows.slice(0, first)]) {
      samples.push(await measureAloud(`run ${repeat + 1}/${repeats}`, contender, size));
    }
  }
  return rows.map(({ contender, samples }) => ({ name: contender.name, samples }));
}

/** Progress goes to stderr, which leaves stdout to the report. */
export async function measureAloud(phase: string, contender: Contender, size: number): Promise<Sample> {
  const sample = await contender.measure(size).catch((cause) => {
    throw new Error(`${contender.name} failed in ${phase}`, { cause });
  });
  console.error(`${phase.padEnd(9)} ${sample.perSecond.toFixed(0).padStart(7)}/s  ${contender.name}`);
  return sample;
}
