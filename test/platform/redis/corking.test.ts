import { expect, it, onTestFinished } from 'vitest';
import { createRedis } from '../../../src/platform/redis/client.ts';
import { describeWith, sharedRedisUrl } from '../../support/shared.ts';

describeWith(['redis'], 'commands that start together', () => {
  it('leave together, and each gets its own answer or error', async () => {
    const redis = createRedis(sharedRedisUrl(), 20_000);
    onTestFinished(() => redis.disconnect());
    await redis.connect();
    const replies = [redis.echo('a'), redis.call('no-such-command').catch(() => 'failed'), redis.echo('b')];
    expect(redis.stream.writableLength).toBeGreaterThan(0);
    expect(await Promise.all(replies)).toEqual(['a', 'failed', 'b']);
    expect(redis.stream.writableLength).toBe(0);
  });
});
