import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { addDeliveries } from '../../src/ledger/webhook-deliveries.ts';
import type { WebhookRow } from '../../src/ledger/webhook-tables.ts';
import { putWebhook, readWebhook, takeLeases } from '../../src/ledger/webhooks.ts';
import { Metrics } from '../../src/telemetry/metrics.ts';
import { Courier } from '../../src/webhooks/courier.ts';
import { newSecret } from '../../src/webhooks/send.ts';
import { useLedger } from '../support/ledgers.ts';
import { startReceiver } from '../support/receiver.ts';

const ledger = useLedger('sqlite');

it('sends what another scheduler left in the outbox while its own lease had lapsed', async () => {
  const { database } = ledger;
  const receiver = await startReceiver();
  const { id, url } = receiver;
  receiver.secret = newSecret();
  await putWebhook(database, { id, url, event_types: '[]', secret: receiver.secret }, 1);
  const lease = async (ms: number) => {
    await takeLeases(database, 'me', ms);
    return (await readWebhook(database, id)) as WebhookRow;
  };
  let elapsedMs = 0;
  const courier = new Courier(
    {
      database,
      log: pino({ level: 'silent' }),
      metrics: new Metrics(),
      owner: 'me',
      now: () => Date.now() + elapsedMs,
      sale: async () => undefined,
      inTurn: (write) => write(),
    },
    await lease(60_000),
  );
  onTestFinished(() => courier.stop());
  await courier.step();

  elapsedMs = 61_000;
  const left = { eventId: 'evt_left', traceparent: 'none', body: '{}', at: Date.now() };
  await database.write((db) => addDeliveries(database, db, id, [left]));
  courier.update(await lease(180_000));
  await courier.step();
  expect(await receiver.waitFor(1, 3_000)).toMatchObject([{ id: 'evt_left' }]);
});
