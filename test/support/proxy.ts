import { onTestFinished } from 'vitest';
import { openProxy } from './fault-proxy.ts';

export type { FaultProxy } from './fault-proxy.ts';

const KEPT_CHARS = 1_000_000;

/**
 * A fault proxy in front of a loopback server, which ends with the test.
 *
 *     const proxy = await startProxy(env.SPILLWAY_REDIS_URL);
 *     proxy.dropReplies(/evalsha/i);
 */
export async function startProxy(target: string) {
  const proxy = await openProxy(target, KEPT_CHARS);
  onTestFinished(proxy.close);
  return proxy;
}
