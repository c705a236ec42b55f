// Compares the working tree's build with the build of a commit, on any scenario.
import { type Figure, type Findings, type Options, type Result, runScenario, type Scenario } from './compare.ts';
import { findUnsteady, formatTable, median, short } from './report.ts';
import { type Build, Stage } from './stage.ts';

/** Each repeat runs the scenario once for each build, on new servers, so that no build inherits the other's data. */
export async function compareBuilds(scenario: Scenario, own: Build, other: Build, options: Options): Promise<string> {
  const ours = { ...own, runs: [] as Findings[] };
  const theirs = { ...other, runs: [] as Findings[] };
  for (let repeat = 0; repeat < options.repeats; repeat++) {
    // The order changes each time, so that a machine that is getting slower does not favour one build.
    for (const build of repeat % 2 === 0 ? [ours, theirs] : [theirs, ours]) {
      console.error(`\n${build.name}, repeat ${repeat + 1} of ${options.repeats}`);
      build.runs.push(
        await Stage.with(build, undefined, (stage) => runScenario(scenario, stage, { ...options, repeats: 1 })),
      );
    }
  }

  const [ourFindings, theirFindings] = [merge(ours.runs), merge(theirs.runs)];
  const theirFigures = toFigures(theirFindings, scenario.unit);
  const rows = toFigures(ourFindings, scenario.unit).map(({ name, unit, runs }, index) => {
    const both = [runs, (theirFigures[index] as Figure).runs];
    const [ourMedian, theirMedian] = both.map(median) as [number, number];
    const ratio = theirMedian === 0 ? '' : `${(ourMedian / theirMedian).toFixed(2)}×`;
    const eachRun = both.map((values) => values.map(short).join(' / ')).join(' against ');
    return [name, unit, short(ourMedian), short(theirMedian), ratio, eachRun];
  });
  if (rows.length === 0) throw new Error(`"${options.only}" is not Spillway, so it is the same for both builds.`);
  const unsteady = new Set([...findUnsteady(ourFindings.results), ...findUnsteady(theirFindings.results)]);
  return [formatTable(['Median of', 'Unit', ours.name, theirs.name, 'Ratio', 'Each run'], rows), ...unsteady].join(
    '\n',
  );
}

/** Every run of a scenario gives the same results and figures, in the same order. */
function merge(runs: Findings[]): Findings {
  const { results, figures } = runs[0] as Findings;
  return {
    results: results.map((result, index) => ({
      ...result,
      samples: runs.flatMap((run) => (run.results[index] as Result).samples),
    })),
    figures: figures.map((figure, index) => ({
      ...figure,
      runs: runs.flatMap((run) => (run.figures[index] as Figure).runs),
    })),
  };
}

/** CPU time stands beside each rate, because other work on the machine changes it less. */
function toFigures({ results, figures }: Findings, unit: string): Figure[] {
  const measured = results.flatMap(({ name, samples }) => [
    { name, unit, runs: samples.map(({ perSecond }) => perSecond) },
    {
      name: '  CPU of all programs',
      unit: 'µs/request',
      runs: samples.flatMap(({ cpu }) => (cpu ? Object.values(cpu).reduce((sum, micros) => sum + micros) : [])),
    },
  ]);
  return [...measured.filter(({ runs }) => runs.length > 0), ...figures];
}
