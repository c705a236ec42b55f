import { SHARDS } from './keys.ts';

/** Asks every shard. In a Cluster they fail apart, so one that fails counts as `missing`. It rejects only if all do. */
export async function fromShards<T>(missing: NoInfer<T>, ask: (shard: number) => Promise<T>): Promise<T[]> {
  const answers = await Promise.allSettled(SHARDS.map(ask));
  if (answers.every((answer) => answer.status === 'rejected')) throw answers[0]?.reason;
  return answers.map((answer) => (answer.status === 'fulfilled' ? answer.value : missing));
}
