import { StartError } from '../../platform/errors.ts';
import type { Broker, BrokerOptions } from './broker.ts';

/** The clients are optional peer dependencies, so each is loaded only when its broker is configured. */
export async function openBroker(options: BrokerOptions): Promise<Broker> {
  return options.url.startsWith('kafka:')
    ? (await needing('@platformatic/kafka@1.35', import('./kafka/kafka.ts'))).openKafka(options)
    : (await needing('rocketmq-client-nodejs@1.0', import('./rocketmq/rocketmq.ts'))).openRocketMq(options);
}

function needing<T>(client: string, loading: Promise<T>): Promise<T> {
  return loading.catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new StartError(`SPILLWAY_QUEUE_URL needs a client that is not installed. Run: npm install ${client}`);
  });
}
