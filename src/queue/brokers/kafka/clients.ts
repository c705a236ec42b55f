// The client library is used without its retries: it does not find a new coordinator, and a connection that has timed
// out once misreads every later reply. So a client that has failed is thrown away, and another is made.
import { Admin, type BaseOptions, type ConnectionPool, type GenericError } from '@platformatic/kafka';
import { waitAtMost } from '../../../platform/loop.ts';
import { TOPICS } from '../broker.ts';
import type { KafkaConfig } from './url.ts';

export const REQUEST_TIMEOUT_MS = 10_000;
/** A broker that does not answer must not hold up a stop. */
export const GOODBYE_MS = 1_000;
const USUAL_REPLICAS = 3;

interface Client {
  connections: ConnectionPool;
}

export function clientOptions({ connection }: KafkaConfig): BaseOptions {
  return { ...connection, clientId: 'spillway', retries: 0, requestTimeout: REQUEST_TIMEOUT_MS };
}

const ignore = (): void => {};

/**
 * A connection that breaks during its login emits two errors, and so can a socket during its TLS handshake. The library
 * listens for one.
 */
export function guarded<C extends Client>(client: C): C {
  client.connections.on('connecting', ({ connection }) => {
    // The socket is made just after this event, and closing removes its listeners.
    const listen = (): unknown => connection.socket?.on('error', ignore);
    queueMicrotask(listen);
    connection.on('error', ignore).on('closing', listen);
  });
  return client;
}

/** Closes the connections. The client's own `close` leaves them open if the broker is away. */
export function discard(client: Client): Promise<void> {
  return waitAtMost(GOODBYE_MS, client.connections.close());
}

export function isKafkaError(error: unknown, property: string, value: unknown): boolean {
  return Boolean((error as GenericError).findBy?.(property, value));
}

/** The library's errors hide their cause several levels down, and carry whole responses, which a log must not get. */
export function explained(error: unknown): Error {
  return new Error(`Kafka: ${[...new Set(messagesOf(error))].join(' ')}`);
}

function messagesOf(error: unknown): string[] {
  if (!(error instanceof Error)) return [];
  const { message, cause, errors = [], serverErrorMessage } = error as Error & Record<string, never>;
  return [message, serverErrorMessage ?? [], ...[cause, ...errors].map(messagesOf)].flat();
}

/** By default `acks=all` is content with one copy, when the other replicas lag. Here a majority must have the record. */
export function durableTopic(replicas: number): { name: string; value: string }[] {
  return [
    { name: 'min.insync.replicas', value: String(Math.floor(replicas / 2) + 1) },
    { name: 'unclean.leader.election.enable', value: 'false' },
  ];
}

/** Topics that exist are left as they are, so a user who may not create any can still work. */
export async function createMissingTopics(config: KafkaConfig): Promise<void> {
  const admin = guarded(new Admin(clientOptions(config)));
  try {
    const existing = await admin.listTopics();
    for (const name of TOPICS.map((topic) => config.prefix + topic)) {
      if (existing.includes(name)) continue;
      const replicas = config.replication ?? Math.min(USUAL_REPLICAS, (await admin.metadata({})).brokers.size);
      const topic = { topics: [name], partitions: config.partitions, replicas, configs: durableTopic(replicas) };
      await admin.createTopics(topic).catch((error: unknown) => {
        if (!isKafkaError(error, 'apiId', 'TOPIC_ALREADY_EXISTS')) throw error;
      });
    }
  } finally {
    await discard(admin);
  }
}
