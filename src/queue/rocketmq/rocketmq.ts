import { StartError } from '../../support/errors.ts';
import type { Broker, BrokerOptions } from '../broker.ts';

export async function openRocketMq(_options: BrokerOptions): Promise<Broker> {
  throw new StartError('SPILLWAY_QUEUE_URL: rocketmq:// is not supported by this version. Unset it.');
}
