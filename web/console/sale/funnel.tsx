import type { VNode } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import type { AdminSale } from '../../../src/api/sales.ts';
import { Transport } from '../../../src/client/transport.ts';
import type { Funnel } from '../../../src/features/funnel/schemas.ts';
import { Act } from '../forms/ask.tsx';
import { useLoad } from '../loading.ts';
import { count } from '../money.ts';
import { ENGINE_URL, useSession } from '../session.ts';
import { Chart } from '../ui/chart.tsx';
import { Card, Show } from '../ui/parts.tsx';
import { say } from '../words/sale-figures.ts';

const EVERY_MS = 1_000;
const KEPT_SAMPLES = 600;
/** Instances report once a second, out of step with these reads, so a rate over one sample would jump about. */
const SMOOTHING = 3;

type Step = Exclude<keyof Funnel, 'serverTime'>;

const TOTALS: readonly Step[] = ['arrived', 'ordered', 'paid'];
/** They add up to `arrived`. */
const OUTCOMES: readonly Step[] = ['admitted', 'soldOut', 'limited', 'closed', 'refused', 'busy'];
const AT_THE_DOOR: readonly Step[] = ['arrived', ...OUTCOMES];
const IN_THE_LEDGER: readonly Step[] = ['ordered', 'paid'];

const linesOf = (steps: readonly Step[]): { name: string; label: string }[] =>
  steps.map((name) => ({ name, label: say.steps[name].label }));

const secondsOf = (sample: Funnel): number => Date.parse(sample.serverTime) / 1_000;

/** A count drops when an instance stops, which is no negative rate. */
function rates(samples: Funnel[], name: Step): number[] {
  return samples.map((sample, index) => {
    const earlier = samples[Math.max(index - SMOOTHING, 0)] as Funnel;
    return Math.max(sample[name] - earlier[name], 0) / (secondsOf(sample) - secondsOf(earlier) || 1);
  });
}

export function LiveFunnel({ sale }: { sale: AdminSale }): VNode {
  const history = useRef<Funnel[]>([]);
  const loaded = useLoad(async (admin) => {
    history.current = [...history.current.slice(1 - KEPT_SAMPLES), await admin.funnel(sale.id)];
    return history.current;
  }, EVERY_MS);
  return (
    <Card title={say.funnel} actions={<CrowdButton sale={sale} />}>
      <Show of={loaded}>{(samples) => <Figures samples={samples} />}</Show>
    </Card>
  );
}

function Figures({ samples }: { samples: Funnel[] }): VNode {
  const latest = samples.at(-1) as Funnel;
  const most = Math.max(1, ...TOTALS.map((name) => latest[name]));
  const times = samples.map(secondsOf);
  return (
    <>
      <dl class="funnel">
        {[...TOTALS, ...OUTCOMES].map((name) => (
          <div key={name} style={{ '--colour': `var(--${name})`, '--share': latest[name] / most }}>
            <dt>{say.steps[name].label}</dt>
            <dd class="big" data-step={name}>
              {count(latest[name])}
            </dd>
            <dd class="about">{say.steps[name].about}</dd>
          </div>
        ))}
      </dl>
      <div class="pair">
        <Chart
          title={say.rates}
          lines={linesOf(AT_THE_DOOR)}
          data={[times, ...AT_THE_DOOR.map((name) => rates(samples, name))]}
        />
        <Chart
          title={say.soFar}
          lines={linesOf(IN_THE_LEDGER)}
          data={[times, ...IN_THE_LEDGER.map((name) => samples.map((sample) => sample[name]))]}
        />
      </div>
      <p class="about">{say.funnelAbout}</p>
    </>
  );
}

/** Only the demo has this route. Anywhere else the first answer is a 404, and it is not asked again. */
function CrowdButton({ sale }: { sale: AdminSale }): VNode | null {
  const { key } = useSession();
  const http = useMemo(() => new Transport({ url: ENGINE_URL, retries: 0 }, () => key), [key]);
  const crowd = useLoad(() => http.json<{ running: boolean; buyers: number }>('GET', '/demo/crowd'), 2 * EVERY_MS);
  if (crowd.value === undefined) return null;
  const { running, buyers } = crowd.value;
  return (
    <Act
      label={running ? say.crowdRunning : say.sendCrowd(count(buyers))}
      tone="primary"
      disabled={running || sale.state !== 'OPEN'}
      run={() => http.json('POST', '/demo/crowd', { body: { saleId: sale.id } }).then(crowd.reload)}
    />
  );
}
