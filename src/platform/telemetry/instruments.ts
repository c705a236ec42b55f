// Counters and histograms for the hot path. prom-client's own hash their labels at every call, which costs a purchase
// more than its token does. These count in plain maps, and become prom-client's values only when they are scraped.
import type { Registry } from 'prom-client';

interface Sample {
  metricName?: string;
  labels: Record<string, string | number>;
  value: number;
}

export interface Description {
  name: string;
  help: string;
  /** A series is named by the values of these, joined by spaces. Each must come from a short, fixed list. */
  labels: readonly string[];
  /** Series that are shown from the start, so that their first increase can be seen. */
  series?: readonly string[];
}

function register(registry: Registry, { name, help }: Description, type: string, values: () => Sample[]): void {
  const get = async (): Promise<object> => ({ name, help, type, aggregator: 'sum', values: values() });
  registry.registerMetric({ name, get } as never);
}

function labelsOf({ labels }: Description, series: string): Record<string, string> {
  const values = series.split(' ');
  return Object.fromEntries(labels.map((label, index) => [label, values[index] ?? '']));
}

export class Counter {
  readonly #counts = new Map<string, number>();

  constructor(registry: Registry, description: Description) {
    for (const series of description.series ?? []) this.add(series, 0);
    register(registry, description, 'counter', () =>
      [...this.#counts].map(([series, value]) => ({ labels: labelsOf(description, series), value })),
    );
  }

  add(series: string, count = 1): void {
    this.#counts.set(series, (this.#counts.get(series) ?? 0) + count);
  }
}

export class Histogram {
  readonly #bounds: readonly number[];
  /** A count for each bucket and for what is above them all, then the sum. */
  readonly #series = new Map<string, Float64Array>();

  /** Values and bounds are divided by `perUnit` when shown, so that milliseconds can be counted and seconds published. */
  constructor(registry: Registry, description: Description, bounds: readonly number[], perUnit = 1) {
    this.#bounds = bounds;
    for (const series of description.series ?? []) this.counts(series);
    const { name } = description;
    register(registry, description, 'histogram', () =>
      [...this.#series].flatMap(([series, counts]) => {
        const labels = labelsOf(description, series);
        let total = 0;
        const buckets = [...bounds.map((bound) => bound / perUnit), '+Inf'].map((le, index) => {
          total += counts[index] ?? 0;
          return { metricName: `${name}_bucket`, labels: { le, ...labels }, value: total };
        });
        const sum = { metricName: `${name}_sum`, labels, value: (counts.at(-1) ?? 0) / perUnit };
        return [...buckets, sum, { metricName: `${name}_count`, labels, value: total }];
      }),
    );
  }

  observe(series: string, value: number, times = 1): void {
    this.record(this.counts(series), value, times);
  }

  /** For a caller that keeps hold of a series, to save looking it up. */
  counts(series: string): Float64Array {
    let counts = this.#series.get(series);
    if (counts === undefined) {
      counts = new Float64Array(this.#bounds.length + 2);
      this.#series.set(series, counts);
    }
    return counts;
  }

  record(counts: Float64Array, value: number, times = 1): void {
    const bounds = this.#bounds;
    let index = 0;
    while (index < bounds.length && value > (bounds[index] as number)) index++;
    counts[index] = (counts[index] as number) + times;
    counts[bounds.length + 1] = (counts[bounds.length + 1] as number) + value * times;
  }
}
