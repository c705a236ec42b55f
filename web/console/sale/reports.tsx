import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AdminSale, AuditReport } from '../../../src/api/sales.ts';
import { ORDER_STATUSES } from '../../../src/sale/model.ts';
import { unitsIn } from '../../../src/sale/units.ts';
import { Act } from '../forms/ask.tsx';
import { useLoad } from '../loading.ts';
import { count, money } from '../money.ts';
import { searchLink } from '../route.ts';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { offerFile } from '../ui/download.ts';
import { Card, Facts, Notice, Show } from '../ui/parts.tsx';
import { Table } from '../ui/table.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/sale-figures.ts';

/** Totals read every order of the sale, so a large one's are asked for less often. */
const TOTALS = { everyMs: 2_000, largeUnits: 10_000, largeEveryMs: 30_000 };

export function Totals({ sale }: { sale: AdminSale }): VNode {
  const saleId = sale.id;
  const admin = useAdmin();
  const large = unitsIn(sale).stock > TOTALS.largeUnits;
  const totals = useLoad(() => admin.totals(saleId), large ? TOTALS.largeEveryMs : TOTALS.everyMs);
  const download = async (): Promise<void> => {
    const file = await new Response(await admin.ordersCsv(saleId), { headers: { 'content-type': 'text/csv' } }).blob();
    offerFile(`${saleId}-orders.csv`, file);
  };
  const actions = (
    <>
      <a class="button" href={searchLink({ saleId })}>
        {say.seeOrders}
      </a>
      <Act label={say.exportCsv} needs="read" run={download} />
    </>
  );
  return (
    <Card title={say.totals} actions={actions}>
      <Show of={totals}>
        {({ byStatus, money: sums, currency }) => {
          const toDo = (amount: number, status: string): VNode | string =>
            amount > 0 ? <a href={searchLink({ saleId, status })}>{money(amount, currency)}</a> : money(0, currency);
          return (
            <div class="pair">
              <Facts
                facts={{
                  [say.received]: money(sums.received, currency),
                  [say.net]: money(sums.net - sums.fees, currency),
                  ...(sums.fees > 0 && { [say.fees]: money(sums.fees, currency) }),
                  [say.refunded]: money(sums.refunded, currency),
                  [say.refundDue]: toDo(sums.refundDue, 'REFUND_DUE'),
                  [say.returned]: money(sums.rejected - sums.toReturn, currency),
                  [say.toReturn]: toDo(sums.toReturn, 'toReturn'),
                  [say.awaited]: money(sums.unpaid, currency),
                }}
              />
              <Table
                rows={ORDER_STATUSES}
                keyOf={(status) => status}
                empty=""
                columns={[
                  [common.status, (status) => <a href={searchLink({ saleId, status })}>{common.states[status]}</a>],
                  [say.orders, (status) => count(byStatus[status].orders), 'figure'],
                  [say.units, (status) => count(byStatus[status].units), 'figure'],
                  [common.amount, (status) => money(byStatus[status].amount, currency), 'figure'],
                ]}
              />
            </div>
          );
        }}
      </Show>
      {totals.at && <p class="about">{common.asOf(when(totals.at))}</p>}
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
    <Card title={say.audit} actions={<Act label={say.runAudit} needs="read" run={run} />}>
      <p class="about">{say.auditAbout}</p>
      {report && (
        <Notice tone={report.ok ? 'good' : 'bad'}>
          <strong>{report.ok ? say.auditOk : say.auditFaults}</strong> {common.asOf(when(report.at))}{' '}
          {say.pending(count(report.pending))}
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
