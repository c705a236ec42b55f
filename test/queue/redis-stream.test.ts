import { expect, it, onTestFinished, vi } from 'vitest';
import { createRedis } from '../../src/platform/redis/connection.ts';
import { Keys } from '../../src/platform/redis/keys.ts';
import { createLog } from '../../src/platform/telemetry/log.ts';
import { RedisStreamQueue } from '../../src/queue/redis-stream.ts';
import { Rounds } from '../../src/queue/rounds.ts';
import { eventually, uniqueId } from '../support/api.ts';
import { describeWith, sharedRedisUrl } from '../support/shared.ts';
import { latch } from './brokers/conformance/support.ts';
import { describeQueue } from './brokers/conformance.ts';

describeQueue('Redis Streams');

describeWith(['redis'], "a shard's reader", () => {
  /** The reader's first message is done at once. It must hold all later ones. */
  async function startReader() {
    const redis = createRedis(sharedRedisUrl(), 20_000);
    await redis.connect();
    const keys = new Keys(uniqueId('queue'));
    const held: number[] = [];
    const { open: release, opened: released } = latch();
    const rounds = vi.spyOn(Rounds.prototype, 'join');
    const consumer = new RedisStreamQueue({ redis, keys, log: createLog('silent') }).consume(async ({ requests }) => {
      if (requests[0].buyerId === 'first') return;
      held.push(requests.length);
      await released;
    });
    onTestFinished(async () => {
      release();
      await consumer.stop();
      await redis.del(keys.shard(0).stream);
      redis.disconnect();
    });
    async function add(messages, requestsEach, buyer = 'ann') {
      const lines = Array(requestsEach).fill(`id\t${buyer}\tx\t1\t\t`).join('\n');
      const together = redis.multi();
      for (let n = 0; n < messages; n++) together.xadd(keys.shard(0).stream, '*', 'sale', 's', 'requests', lines);
      await together.exec();
    }
    await add(1, 1, 'first');
    await eventually(() => expect(rounds).toHaveBeenCalledOnce());
    return { add, held, rounds };
  }

  it('hands over many small messages together, and then joins a round', async () => {
    const { add, held, rounds } = await startReader();
    await add(100, 1);
    await eventually(() => expect(held).toHaveLength(100));
    expect(rounds.mock.calls.map(([messages]) => messages.length)).toEqual([1, 100]);
  });

  it('takes only one read of full messages, also just after small ones', async () => {
    const { add, held, rounds } = await startReader();
    await add(100, 256);
    await eventually(() => expect(held).not.toEqual([]));
    expect(held).toEqual(Array(32).fill(256));
    expect(rounds).toHaveBeenCalledOnce();
  });
});
