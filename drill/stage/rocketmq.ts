import { startRocketMq } from '../../test/support/servers/rocketmq.ts';
import type { Stack } from './stacks.ts';

/** A Redis topology whose streams are relayed to RocketMQ. */
export async function withRocketMq(openRedis: () => Promise<Stack>): Promise<Stack> {
  const rocketmq = await startRocketMq();
  const stack = await openRedis();
  return {
    ...stack,
    env: { ...stack.env, SPILLWAY_QUEUE_URL: rocketmq.queueUrl },
    close: async () => void (await Promise.all([stack.close(), rocketmq.stop()])),
  };
}
