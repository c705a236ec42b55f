// What a search finds besides orders.
import type { VNode } from 'preact';
import type { RequestReport } from '../../../src/features/requests/schemas.ts';
import type { Findings } from '../../../src/features/search/schemas.ts';
import { count } from '../money.ts';
import { when } from '../time.ts';
import { Badge, Card, Facts, Notice } from '../ui/parts.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/orders.ts';

export function RequestCard({ request }: { request: RequestReport }): VNode {
  const {
    requestId,
    saleId,
    status,
    buyerId,
    sku,
    quantity,
    lines = [{ sku, quantity }],
    endedAt,
    code = '',
    deadLetter,
  } = request;
  const reason = say.reasons[code as keyof typeof say.reasons] ?? say.otherReason(code);
  return (
    <Card title={say.request} actions={<Badge state={status} />}>
      <p>{status === 'PROCESSING' ? say.processing : say.failed(reason)}</p>
      {deadLetter && (
        <Notice tone="warn">
          {say.deadLetter(deadLetter.attempts)} <code>{deadLetter.error}</code>
        </Notice>
      )}
      <Facts
        facts={{
          [common.request]: <span class="id">{requestId}</span>,
          [common.buyer]: buyerId,
          [common.sale]: <a href={`#/sales/${saleId}`}>{saleId}</a>,
          [common.item]: lines.map((line) => `${count(line.quantity)} × ${line.sku}`).join(', '),
          ...(endedAt && { [say.failedAt]: when(endedAt) }),
        }}
      />
    </Card>
  );
}

export function PlaceCard({ place }: { place: Findings['places'][number] }): VNode {
  const { saleId, status, buyerId, skus, quantity, position, joinedAt, receipt } = place;
  return (
    <Card title={say.place} actions={<Badge state={status} />}>
      <p>{say.places[status]}</p>
      <Facts
        facts={{
          [common.buyer]: buyerId,
          [common.sale]: <a href={`#/sales/${saleId}`}>{saleId}</a>,
          [common.item]: `${count(quantity)} × ${skus.join(say.or)}`,
          ...(position !== null && { [say.position]: count(position) }),
          [say.joined]: when(joinedAt),
          ...(receipt && { [say.ticket]: <span class="id">{receipt.ticket}</span> }),
        }}
      />
    </Card>
  );
}
