import { startKafka } from '../../test/support/servers/kafka.ts';
import type { Stack } from './stacks.ts';

/** A Redis topology whose streams are relayed to Kafka. */
export async function withKafka(openRedis: () => Promise<Stack>): Promise<Stack> {
  const kafka = await startKafka();
  const stack = await openRedis();
  return {
    ...stack,
    env: { ...stack.env, SPILLWAY_QUEUE_URL: kafka.queueUrl },
    close: async () => void (await Promise.all([stack.close(), kafka.stop()])),
  };
}
