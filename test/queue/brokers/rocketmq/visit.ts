// Uses the broker at each URL given, and must then end by itself.

import { createLog } from '../../../../src/platform/telemetry/log.ts';
import { openRocketMq } from '../../../../src/queue/brokers/rocketmq/rocketmq.ts';

for (const url of process.argv.slice(2)) {
  const broker = await openRocketMq({ url, deploymentId: 'visit', log: createLog('silent') });
  const consuming = broker.consume(async () => {});
  const sending = broker.send('results', { shard: 0, key: '', value: '{"events":[]}' });
  console.log(await sending.then(() => 'sent').catch(() => 'refused'));
  await consuming.stop();
  await broker.close();
}
console.log(`timers: ${process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length}`);
