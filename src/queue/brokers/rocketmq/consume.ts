import { setMaxListeners } from 'node:events';
import model from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/definition_pb.js';
import { loop, pause, type Running, together } from '../../../platform/loop.ts';
import type { Log } from '../../../platform/telemetry/log.ts';
import type { Connection } from './connection.ts';
import { type Delivery, INVISIBLE_MS, MAX_RECEIVE, Reader } from './reader.ts';

export const ROUTES_FRESH_MS = 30_000;
/** For each broker. */
export const MAX_IN_FLIGHT = 64;
const RENEW_EVERY_MS = INVISIBLE_MS * 0.4;
const RETRY_PAUSE_MS = 1_000;
const ATTEMPTS_PER_DELIVERY = 60;

export interface Subscription {
  connection: Connection;
  topic: string;
  group: string;
  handle(value: string): Promise<void>;
  log: Log;
}

/** Reads every broker that has the topic, each on its own so that an idle or dead one holds up no other. */
export function consume(subscription: Subscription): Running {
  const { connection, topic, group, log } = subscription;
  const readers = new Map<string, Running>();
  const routing = loop('rocketmq routes', 0, log, async (signal) => {
    const found = await connection.routes(topic, model.Permission.READ);
    const routes = new Map(found.map((route) => [`${route.queue.getBroker()?.getName()}@${route.address}`, route]));
    for (const [name, route] of routes) {
      if (!readers.has(name)) readers.set(name, read(new Reader(connection, route, topic, group), subscription));
    }
    for (const [name, running] of readers) {
      if (routes.has(name)) continue;
      await running.stop();
      readers.delete(name);
    }
    await pause(ROUTES_FRESH_MS, signal);
  });
  return {
    stop: async () => {
      await routing.stop();
      await together([...readers.values()]).stop();
    },
  };
}

function read(reader: Reader, { handle, log }: Subscription): Running {
  const inFlight = new Set<Promise<void>>();

  /** RocketMQ gives up on a record after 16 deliveries, so a ledger that is down must not use them up quickly. */
  async function attempt(value: string, signal: AbortSignal): Promise<void> {
    for (let attempts = 1; ; attempts++) {
      try {
        return await handle(value);
      } catch (error) {
        await pause(RETRY_PAUSE_MS, signal);
        if (signal.aborted || attempts === ATTEMPTS_PER_DELIVERY) throw error;
      }
    }
  }

  async function finish(delivery: Delivery, signal: AbortSignal): Promise<void> {
    // A renewal that fails costs only a second delivery.
    let renewed = Promise.resolve();
    const renewing = setInterval(() => {
      renewed = renewed.then(() => reader.hide(delivery, INVISIBLE_MS)).catch(() => {});
    }, RENEW_EVERY_MS);
    try {
      await attempt(delivery.value, signal).finally(() => {
        clearInterval(renewing);
        return renewed;
      });
    } catch (error) {
      await reader.hide(delivery, RETRY_PAUSE_MS).catch(() => {});
      throw error;
    }
    await reader.acknowledge(delivery);
  }

  const polling = loop('rocketmq consumer', 0, log, async (signal) => {
    setMaxListeners(MAX_IN_FLIGHT + 1, signal);
    if (inFlight.size === MAX_IN_FLIGHT) return Promise.race(inFlight);
    for (const delivery of await reader.receive(Math.min(MAX_RECEIVE, MAX_IN_FLIGHT - inFlight.size))) {
      const work: Promise<void> = finish(delivery, signal)
        .catch((err: unknown) => log.warn({ err }, 'a record was not acknowledged, and will come again'))
        .finally(() => inFlight.delete(work));
      inFlight.add(work);
    }
  });

  return {
    stop: async () => {
      // The poll is not cancelled: the broker would still answer it, and hide those records from the other workers.
      await polling.stop();
      await Promise.all(inFlight);
      reader.leave();
    },
  };
}
