import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AdminSale, AuditReport } from '../../../src/api/sales.ts';
import type { SaleTotals } from '../../../src/features/reports/schemas.ts';
import { Act } from '../forms/ask.tsx';
import { useLoad } from '../loading.ts';
import { count, money } from '../money.ts';
import { searchLink } from '../route.ts';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { offerFile } from '../ui/download.ts';
import { Card, Facts, Notice, Show, words } from '../ui/parts.tsx';
import { Table } from '../ui/table.tsx';

/** Totals read every order of the sale, so a large one's are asked for less often. */
const TOTALS = { everyMs: 2_000, largeUnits: 10_000, largeEveryMs: 30_000 };

export function Totals({ sale: { id: saleId, items } }: { sale: AdminSale }): VNode {
  const admin = useAdmin();
  const large = items.reduce((sum, item) => sum + item.stock, 0) > TOTALS.largeUnits;
  const read = async (): Promise<SaleTotals & { at: string }> => ({
    ...(await admin.totals(saleId)),
    at: new Date().toISOString(),
  });
  const totals = useLoad(read, large ? TOTALS.largeEveryMs : TOTALS.everyMs);
  const download = async (): Promise<void> => {
    const file = await new Response(await admin.ordersCsv(saleId), { headers: { 'content-type': 'text/csv' } }).blob();
    offerFile(`${saleId}-orders.csv`, file);
  };
  const actions = (
    <>
      <a class="button" href={searchLink({ saleId })}>
        See orders
      </a>
      <Act label="Export CSV" run={download} />
    </>
  );
  return (
    <Card title="Totals" actions={actions}>
      <Show of={totals}>
        {({ byStatus, money: sums, currency }) => (
          <div class="pair compact">
            <Facts
              facts={{
                Received: money(sums.received, currency),
                'Kept for goods': money(sums.net, currency),
                Refunded: money(sums.refunded, currency),
                'Refunds due': money(sums.refundDue, currency),
                'Rejected, to return': money(sums.rejected, currency),
                Awaited: money(sums.unpaid, currency),
              }}
            />
            <Table
              rows={Object.entries(byStatus)}
              keyOf={([status]) => status}
              empty=""
              columns={[
                ['Status', ([status]) => <a href={searchLink({ saleId, status })}>{words(status)}</a>],
                ['Orders', ([, tally]) => count(tally.orders), 'figure'],
                ['Units', ([, tally]) => count(tally.units), 'figure'],
                ['Amount', ([, tally]) => money(tally.amount, currency), 'figure'],
              ]}
            />
          </div>
        )}
      </Show>
      {totals.value && <p class="about">As of {when(totals.value.at)}.</p>}
    </Card>
  );
}

export function Audit({ saleId }: { saleId: string }): VNode {
  const admin = useAdmin();
  const [report, setReport] = useState<AuditReport & { at: string }>();
  const run = async (): Promise<void> => {
    setReport(undefined);
    setReport({ ...(await admin.audit(saleId)), at: new Date().toISOString() });
  };
  return (
    <Card title="Audit" actions={<Act label="Run audit" run={run} />}>
      <p class="about">Recounts every order against the stock and the limits. It is safe while the sale runs.</p>
      {report && (
        <Notice tone={report.ok ? 'good' : 'bad'}>
          <strong>{report.ok ? 'Everything adds up' : 'The audit found faults'}</strong> as of {when(report.at)}.
          Purchases still processing: {count(report.pending)}.
          {report.findings.map(({ code, detail }) => (
            <p key={detail}>
              <code>{code}</code> {detail}
            </p>
          ))}
        </Notice>
      )}
    </Card>
  );
}
