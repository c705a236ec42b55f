import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import UPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';

const HEIGHT = 190;
const MIN_SPAN_SECONDS = 20;
const CLOCK = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });

interface ChartProps {
  title: string;
  /** Each takes its colour from the style sheet's variable of that name. */
  lines: readonly { name: string; label: string }[];
  /** Seconds since 1970, then a row for each line. */
  data: number[][];
}

/** From the samples themselves, because uPlot widens the range of a single one to whole days. */
function timeRange({ data: [times] }: UPlot): [number, number] {
  const first = times?.[0] ?? 0;
  return [first, Math.max(times?.[times.length - 1] ?? 0, first + MIN_SPAN_SECONDS)];
}

export function Chart({ title, lines, data }: ChartProps): VNode {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot | undefined>(undefined);
  useEffect(() => {
    const element = box.current as HTMLDivElement;
    const colour = (name: string) => (): string => getComputedStyle(element).getPropertyValue(`--${name}`);
    const axis = { stroke: colour('muted'), grid: { stroke: colour('line'), width: 1 }, ticks: { show: false } };
    const clock = (seconds: number | null): string => (seconds === null ? '' : CLOCK.format(seconds * 1_000));
    const options: UPlot.Options = {
      width: element.clientWidth,
      height: HEIGHT,
      cursor: { drag: { x: false, y: false } },
      legend: { live: false },
      scales: {
        x: { range: timeRange },
        y: { range: (_plot, _min, max) => [0, Math.max(max ?? 0, 10) * 1.1] },
      },
      axes: [
        { ...axis, space: 90, size: 30, values: (_plot, times) => times.map(clock) },
        { ...axis, size: 54 },
      ],
      series: [
        {},
        ...lines.map(({ name, label }) => ({ label, stroke: colour(name), width: 2, points: { show: false } })),
      ],
    };
    const made = new UPlot(options, undefined, element);
    plot.current = made;
    const resizing = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      made.destroy();
    };
  }, []);
  useEffect(() => plot.current?.setData(data as UPlot.AlignedData), [data]);
  return (
    <figure class="chart">
      <figcaption>{title}</figcaption>
      <div ref={box} />
    </figure>
  );
}
