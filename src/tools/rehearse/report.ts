// One HTML file that loads nothing and runs nothing, so it can be mailed or archived.
import { duration, MILESTONES, whole } from './format.ts';
import { type Axis, barPlot, escapeHtml, linearAxis, linePlot, logAxis, type Series } from './plots.ts';
import { type CrowdFigures, PERCENTILES, type Result } from './result.ts';
import { factsOf, GENERATOR_WAS_LIMIT, latencyTable, verdictOf } from './summary.ts';

const STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 1000px; margin: 0 auto; padding: 24px 20px; overflow-wrap: anywhere }
h1 { font-size: 26px; margin: 0 }
.quiet { color: #586273; margin: 4px 0 18px }
.box { padding: 10px 16px; margin: 10px 0; border-left: 4px solid; border-radius: 4px }
.box ul { margin: 4px 0; padding-left: 20px }
.passed { background: #e9f7ef; border-color: #1a7f4b }
.failed { background: #fdecec; border-color: #c22f2f }
.warning { background: #fff6e0; border-color: #b97a00 }
section { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(400px, 100%), 1fr)); gap: 28px 44px; margin: 26px 0; align-items: start }
table { border-collapse: collapse; width: 100%; font-size: 14px; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { text-align: left; padding: 5px 8px 5px 0; border-bottom: 1px solid #e3e7ed }
th, figcaption { font-weight: 600 }
.numbers :is(td, th):not(:first-child) { text-align: right; white-space: nowrap }
figure { margin: 0 }
svg { display: block; width: 100%; margin-top: 6px }
text { font-size: 12px; fill: #586273 }
.strong { font-size: 13px; fill: #1c2430 }
.grid { stroke: #e3e7ed }
.track { fill: #f0f2f6 }
rect.s0 { fill: currentColor }
.line { fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round }
.line.s3 { stroke-dasharray: 5 6 }
.s0 { color: #0072b2 } .s1 { color: #e08a00 } .s2 { color: #009e73 } .s3 { color: #1c2430 }
.legend { font-size: 13px; margin: 4px 0 0; text-align: center }
.legend span { margin: 0 6px; display: inline-block }
.legend i { display: inline-block; width: 14px; border-top: 3px solid; margin-right: 5px; vertical-align: middle }`;

/** Each further nine takes the same width. */
const PERCENTILE_AXIS: Axis = {
  ticks: [50, 90, 99, 99.9],
  scale: (share) => -Math.log10(100 - share),
  label: (share) => `p${share}`,
};

const valuesOf = (series: readonly Series[], axis: 0 | 1): number[] =>
  series.flatMap(({ points }) => points.map((point) => point[axis]));

function plotsOf({ funnel, latency, overTime, progress }: CrowdFigures): string[] {
  const spreads = MILESTONES.map(([milestone, name]): Series => {
    const { count, percentiles } = latency[milestone];
    return { name, points: count === 0 ? [] : PERCENTILES.map((share) => [share, percentiles[share]]) };
  });
  const waits: Series[] = [
    { name: 'p50', points: overTime.map(({ second, p50 }) => [second, p50]) },
    { name: 'p99', points: overTime.map(({ second, p99 }) => [second, p99]) },
  ];
  const totals: Series[] = [
    { name: 'Arrived', points: progress.map(({ second, arrived }) => [second, arrived]) },
    { name: 'Finished', points: progress.map(({ second, left }) => [second, left]) },
  ];
  const seconds = (series: Series[]): Axis => linearAxis(valuesOf(series, 0), String);
  const times = (series: Series[]): Axis => logAxis(valuesOf(series, 1), duration);
  const buyers = linearAxis([...valuesOf(totals, 1), 5], whole);
  return [
    barPlot('Funnel', [
      ['Arrived', funnel.arrived],
      ['Got a token', funnel.token],
      ['Purchase answered', funnel.answered],
      ['Admitted', funnel.admitted],
      ['Ordered', funnel.ordered],
    ]),
    linePlot('Buyers so far', 'Seconds from the start', seconds(totals), buyers, totals),
    linePlot('Latency by percentile', 'Percentile of buyers', PERCENTILE_AXIS, times(spreads), spreads),
    linePlot('Time to an outcome', 'Second at which the buyer was due', seconds(waits), times(waits), waits),
  ];
}

const each = (tag: string, texts: readonly string[]): string =>
  texts.map((text) => `<${tag}>${escapeHtml(text)}</${tag}>`).join('');

function figuresOf(result: Result, crowd: CrowdFigures): string {
  const [heading = [], ...rows] = latencyTable(crowd);
  const facts = factsOf(result).map(([name, value]) => `<tr>${each('th', [name])}${each('td', [value])}</tr>`);
  return `<section>
<table>${facts.join('')}</table>
<table class="numbers"><tr>${each('th', heading)}</tr>${rows.map((row) => `<tr>${each('td', row)}</tr>`).join('')}</table>
</section>
${crowd.latency.outcome.count > 0 ? `<section>${plotsOf(crowd).join('\n')}</section>` : ''}
<p class="quiet">Each time runs from when the buyer was due to arrive, and includes every wait, resend and poll.
A setback is a call that got a 429, a 5xx or no answer.</p>`;
}

export function reportPage(result: Result): string {
  const { ok, plan, crowd, problems, notChecked, generatorLimit, startsAt = 'not started' } = result;
  const title = `Rehearsal: ${whole(plan.buyers)} buyers, ${whole(plan.units)} units`;
  const list = ok ? '' : `<ul>${each('li', problems)}</ul>`;
  const warning = generatorLimit && `<b>${GENERATOR_WAS_LIMIT}</b> ${escapeHtml(generatorLimit)}`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${STYLE}</style>
<h1>${title}</h1>
<p class="quiet">${escapeHtml(`${plan.buyerUrl} · ${startsAt} · up to ${whole(plan.connections)} connections`)}</p>
<div class="box ${ok ? 'passed' : 'failed'}"><b>${verdictOf(result)}</b>${list}</div>
${warning ? `<div class="box warning">${warning}</div>` : ''}
${crowd ? figuresOf(result, crowd) : ''}
<div class="box warning"><b>Not checked</b><ul>${each('li', notChecked)}</ul></div>
</html>
`;
}
