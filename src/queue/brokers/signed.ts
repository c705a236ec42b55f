import { createHmac, hkdfSync, timingSafeEqual } from 'node:crypto';
import type { Log } from '../../platform/telemetry/log.ts';
import type { Broker } from './broker.ts';

/** The signature is the record's first member. It covers the text of the record as it is without that member. */
const SIGNED = /^\{"signature":"([\w-]{43})",/;

/**
 * Signs the records of the orders topic, and hands over only those that are signed. A request there skips the token,
 * the sale's window and its pause, so a record from anyone else who can write to the topic must not count.
 */
export function withSignedOrders(broker: Broker, deploymentKey: Buffer, log: Log): Broker {
  const key = Buffer.from(hkdfSync('sha256', deploymentKey, '', 'spillway orders topic', 32));
  const signatureOf = (json: string): string => createHmac('sha256', key).update(json).digest('base64url');
  const sign = (json: string): string => `{"signature":"${signatureOf(json)}",${json.slice(1)}`;
  const open = (value: string): string | undefined => {
    const [head, signature] = SIGNED.exec(value) ?? [];
    if (head === undefined || signature === undefined) return undefined;
    const json = `{${value.slice(head.length)}`;
    return timingSafeEqual(Buffer.from(signature), Buffer.from(signatureOf(json))) ? json : undefined;
  };
  return {
    send: (topic, record) => broker.send(topic, topic === 'orders' ? { ...record, value: sign(record.value) } : record),
    consume: (handle) =>
      broker.consume(async (value) => {
        const json = open(value);
        // If an older Spillway wrote it, its requests still have their reservations, and so are compensated.
        if (json === undefined) log.warn('skipped a record on the orders topic that this deployment did not sign');
        else await handle(json);
      }),
    close: () => broker.close(),
  };
}
