import type { VNode } from 'preact';
import type { AdminSale } from '../../../src/api/sales.ts';
import { LIVE_STATES } from '../../../src/sale/listing.ts';
import { Act, Ask } from '../forms/ask.tsx';
import { useLoad } from '../loading.ts';
import { count } from '../money.ts';
import { CancelledItems, CancelSale } from '../sale/cancel.tsx';
import { LiveFunnel } from '../sale/funnel.tsx';
import { PutAway } from '../sale/put-away.tsx';
import { Audit, Totals } from '../sale/reports.tsx';
import { Room } from '../sale/room.tsx';
import { Stock } from '../sale/stock.tsx';
import { lostByEnding } from '../sale/warnings.ts';
import { ENGINE_URL, useAdmin, useMay } from '../session.ts';
import { when } from '../time.ts';
import { Badge, Notice, Page, Show } from '../ui/parts.tsx';
import { say as codeWords } from '../words/codes.ts';
import { common } from '../words/common.ts';
import { say } from '../words/sales.ts';

const SALE_EVERY_MS = 2_000;

export function Sale({ id }: { id: string }): VNode {
  const loaded = useLoad((admin) => admin.sale(id), SALE_EVERY_MS);
  return (
    <Show of={loaded}>
      {(sale) => (
        <Page title={sale.title} about={<About sale={sale} />} actions={<Switches sale={sale} done={loaded.reload} />}>
          {sale.state === 'PAUSED' && (
            <Notice tone="warn">
              {say.paused} {!sale.paused && <a href="#/settings">{say.allPaused}</a>}
            </Notice>
          )}
          <CancelledItems sale={sale} />
          {sale.room && sale.state !== 'ARCHIVED' && <Room saleId={id} />}
          {sale.state === 'ARCHIVED' && <p class="about">{say.archived}</p>}
          <LiveFunnel sale={sale} />
          <Stock sale={sale} onChange={loaded.reload} />
          <Totals sale={sale} />
          <Audit saleId={id} />
        </Page>
      )}
    </Show>
  );
}

function drawFact({ draw, drawAt, endsAt }: AdminSale): string | undefined {
  if (drawAt === undefined) return undefined;
  if (draw?.stage === 'drawn') return say.drawnAt(when(drawAt));
  return drawAt > endsAt ? say.calledOff : say.drawAt(when(drawAt));
}

function About({ sale }: { sale: AdminSale }): VNode {
  const storefront = `${ENGINE_URL}/sale/${sale.id}`;
  // With roles apart, the console's address has no storefront.
  const served = useLoad(async () => (await fetch(storefront, { method: 'HEAD' })).ok).value;
  const facts = [
    say.fromTo(when(sale.startsAt), when(sale.endsAt)),
    say.visibility[sale.visibility],
    sale.entriesCloseAt && say.entriesCloseAt(when(sale.entriesCloseAt)),
    drawFact(sale),
    sale.lineClosesAt && say.lineClosesAt(when(sale.lineClosesAt)),
    (sale.waitlist || sale.draw) && LIVE_STATES.includes(sale.state) && say.inLine(count(sale.waiting)),
  ];
  return (
    <>
      <Badge state={sale.state} /> {facts.filter(Boolean).join(' · ')}
      {(sale.waitlist || sale.draw) && (
        <>
          {' · '}
          <a href={`#/sales/${sale.id}/line`}>{say.entrants}</a>
        </>
      )}
      {served && sale.visibility !== 'draft' && (
        <>
          {' · '}
          <a href={storefront} target="_blank" rel="noreferrer">
            {say.storefront}
          </a>
        </>
      )}
    </>
  );
}

function Switches({ sale, done }: { sale: AdminSale; done(): void }): VNode | null {
  const admin = useAdmin();
  if (!useMay('admin')) return null;
  const { id, title, state, paused } = sale;
  const lost = lostByEnding(sale);
  return (
    <>
      {state !== 'ARCHIVED' && (
        <a class="button" href={`#/sales/${id}/edit`}>
          {common.edit}
        </a>
      )}
      <a class="button" href={`#/sales/${id}/codes`}>
        {codeWords.title}
      </a>
      {LIVE_STATES.includes(state) && (
        <>
          <Act
            label={paused ? say.resume : say.pause}
            tone={paused ? 'primary' : undefined}
            run={() => (paused ? admin.resumeSale(id) : admin.pauseSale(id)).then(done)}
          />
          <Ask
            label={say.end}
            title={say.endTitle(title)}
            confirm={say.endIt}
            tone="danger"
            run={() => admin.endSale(id).then(done)}
          >
            {lost && <Notice tone="warn">{lost}</Notice>}
            <p>{say.endAbout}</p>
          </Ask>
        </>
      )}
      <CancelSale sale={sale} done={done} />
      <PutAway sale={sale} done={done} />
    </>
  );
}
