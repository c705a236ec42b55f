import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { addDeliveries } from '../../../src/features/webhooks/outbox.ts';
import { newSecret } from '../../../src/features/webhooks/post.ts';
import { Sender } from '../../../src/features/webhooks/sender.ts';
import { putWebhook, readWebhook, takeLeases } from '../../../src/features/webhooks/store.ts';
import type { WebhookRow } from '../../../src/features/webhooks/tables.ts';
import { Metrics } from '../../../src/platform/telemetry/metrics.ts';
import { useLedger } from '../../support/ledgers.ts';
import { startReceiver } from '../../support/receiver.ts';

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
  const sender = new Sender(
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
  onTestFinished(() => sender.stop());
  await sender.step();

  elapsedMs = 61_000;
  const left = { eventId: 'evt_left', traceparent: 'none', body: '{}', at: Date.now() };
  await database.write((db) => addDeliveries(database, db, id, [left]));
  sender.update(await lease(180_000));
  await sender.step();
  expect(await receiver.waitFor(1)).toMatchObject([{ id: 'evt_left' }]);
});
