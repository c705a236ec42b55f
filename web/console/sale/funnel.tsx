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

const EVERY_MS = 1_000;
const KEPT_SAMPLES = 600;
/** Instances report once a second, out of step with these reads, so a rate over one sample would jump about. */
const SMOOTHING = 3;

const STEPS = [
  { name: 'arrived', label: 'Arrived', about: 'purchases sent' },
  { name: 'limited', label: 'Limited', about: 'by rate or buyer limit' },
  { name: 'soldOut', label: 'Sold out', about: 'found none left' },
  { name: 'admitted', label: 'Admitted', about: 'let through' },
  { name: 'ordered', label: 'Ordered', about: 'orders made' },
  { name: 'paid', label: 'Paid', about: 'units paid for' },
] as const;
const AT_THE_DOOR = STEPS.slice(0, 4);
const IN_THE_LEDGER = STEPS.slice(4);

const secondsOf = (sample: Funnel): number => Date.parse(sample.serverTime) / 1_000;

/** A count drops when an instance stops, which is no negative rate. */
function rates(samples: Funnel[], name: (typeof STEPS)[number]['name']): number[] {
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
    <Card title="Live funnel" actions={<CrowdButton sale={sale} />}>
      <Show of={loaded}>{(samples) => <Figures samples={samples} />}</Show>
    </Card>
  );
}

function Figures({ samples }: { samples: Funnel[] }): VNode {
  const latest = samples.at(-1) as Funnel;
  const most = Math.max(1, ...STEPS.map(({ name }) => latest[name]));
  const times = samples.map(secondsOf);
  return (
    <>
      <dl class="funnel">
        {STEPS.map(({ name, label, about }) => (
          <div key={name} style={{ '--colour': `var(--${name})`, '--share': latest[name] / most }}>
            <dt>{label}</dt>
            <dd class="big" data-step={name}>
              {count(latest[name])}
            </dd>
            <dd class="about">{about}</dd>
          </div>
        ))}
      </dl>
      <div class="pair">
        <Chart
          title="Purchases a second"
          lines={AT_THE_DOOR}
          data={[times, ...AT_THE_DOOR.map(({ name }) => rates(samples, name))]}
        />
        <Chart
          title="Orders and payments so far"
          lines={IN_THE_LEDGER}
          data={[times, ...IN_THE_LEDGER.map(({ name }) => samples.map((sample) => sample[name]))]}
        />
      </div>
      <p class="about">
        The first four counts come from the running instances. They lag by a second, and drop when one stops.
      </p>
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
      label={running ? 'The crowd is buying…' : `Send a crowd of ${count(buyers)}`}
      tone="primary"
      disabled={running || sale.state !== 'OPEN'}
      run={() => http.json('POST', '/demo/crowd', { body: { saleId: sale.id } }).then(crowd.reload)}
    />
  );
}
