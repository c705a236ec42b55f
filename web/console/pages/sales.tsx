import type { VNode } from 'preact';
import type { AdminSale } from '../../../src/api/sales.ts';
import { Act, Ask } from '../forms/ask.tsx';
import { useList, useLoad } from '../loading.ts';
import { count } from '../money.ts';
import { LiveFunnel } from '../sale/funnel.tsx';
import { Audit, Totals } from '../sale/reports.tsx';
import { Stock } from '../sale/stock.tsx';
import { ENGINE_URL, useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { Badge, Notice, Page, Show, words } from '../ui/parts.tsx';
import { List } from '../ui/table.tsx';

const LIST_EVERY_MS = 5_000;
const SALE_EVERY_MS = 2_000;

const total = (sale: AdminSale, units: 'stock' | 'available' | 'paid'): string =>
  count(sale.items.reduce((sum, item) => sum + item[units], 0));

export function Sales(): VNode {
  const sales = useList((admin) => admin.sales(), LIST_EVERY_MS);
  const create = (
    <a class="button primary" href="#/new-sale">
      New sale
    </a>
  );
  const name = ({ id, title, visibility }: AdminSale): VNode => (
    <>
      <a href={`#/sales/${id}`}>{title}</a>
      <small>
        {id} · {visibility}
      </small>
    </>
  );
  return (
    <Page title="Sales" actions={create}>
      <div class="card">
        <List
          of={sales}
          keyOf={(sale) => sale.id}
          empty="There are no sales yet."
          columns={[
            ['Sale', name],
            ['State', (sale) => <Badge state={sale.state} />],
            ['Available', (sale) => `${total(sale, 'available')} of ${total(sale, 'stock')}`, 'figure'],
            ['Paid', (sale) => total(sale, 'paid'), 'figure'],
            ['Starts', (sale) => when(sale.startsAt), 'long'],
            ['Ends', (sale) => when(sale.endsAt), 'long'],
          ]}
        />
      </div>
    </Page>
  );
}

export function Sale({ id }: { id: string }): VNode {
  const loaded = useLoad((admin) => admin.sale(id), SALE_EVERY_MS);
  return (
    <Show of={loaded}>
      {(sale) => (
        <Page title={sale.title} about={<About sale={sale} />} actions={<Switches sale={sale} done={loaded.reload} />}>
          {sale.state === 'PAUSED' && (
            <Notice tone="warn">
              Nobody can buy. Orders can still be paid, and still expire.{' '}
              {!sale.paused && <a href="#/settings">All sales are paused in Settings.</a>}
            </Notice>
          )}
          <LiveFunnel sale={sale} />
          <Stock sale={sale} onChange={loaded.reload} />
          <Totals sale={sale} />
          <Audit saleId={id} />
        </Page>
      )}
    </Show>
  );
}

function About({ sale }: { sale: AdminSale }): VNode {
  const storefront = `${ENGINE_URL}/sale/${sale.id}`;
  // With roles apart, the console's address has no storefront.
  const served = useLoad(async () => (await fetch(storefront, { method: 'HEAD' })).ok).value;
  const facts = [
    `${when(sale.startsAt)} to ${when(sale.endsAt)}`,
    words(sale.visibility),
    sale.drawAt && `${sale.draw?.stage === 'drawn' ? 'Drawn' : 'Draw'} at ${when(sale.drawAt)}`,
    (sale.waitlist || sale.draw) && `${count(sale.waiting)} in line`,
  ];
  return (
    <>
      <Badge state={sale.state} /> {facts.filter(Boolean).join(' · ')}
      {served && sale.visibility !== 'draft' && (
        <>
          {' · '}
          <a href={storefront} target="_blank" rel="noreferrer">
            Storefront
          </a>
        </>
      )}
    </>
  );
}

function Switches({ sale: { id, title, state, paused }, done }: { sale: AdminSale; done(): void }): VNode {
  const admin = useAdmin();
  return (
    <>
      <a class="button" href={`#/sales/${id}/edit`}>
        Edit
      </a>
      {state !== 'ENDED' && (
        <>
          <Act
            label={paused ? 'Resume' : 'Pause'}
            tone={paused ? 'primary' : undefined}
            run={() => (paused ? admin.resumeSale(id) : admin.pauseSale(id)).then(done)}
          />
          <Ask
            label="End"
            title={`End ${title} now?`}
            confirm="End the sale"
            tone="danger"
            run={() => admin.endSale(id).then(done)}
          >
            Buyers are told that it has ended. Unpaid orders keep their time to pay. To stop for a while, pause it
            instead.
          </Ask>
        </>
      )}
    </>
  );
}
