import { expect, it } from 'vitest';
import { StartError } from '../../../src/platform/errors.ts';
import { parseRocketMqUrl } from '../../../src/queue/brokers/rocketmq/url.ts';

it('gives each deployment a consumer group of its own', () => {
  expect(parseRocketMqUrl('rocketmq://127.0.0.1:8081', 'd1')).toEqual({
    address: '127.0.0.1:8081',
    tls: false,
    namespace: '',
    prefix: 'spillway-',
    group: 'spillway-d1',
  });
});

it('reads credentials and parameters', () => {
  expect(parseRocketMqUrl('rocketmq://key:a%2Fb%40@[::1]:8081/?tls=true&namespace=n&prefix=p_&group=g', 'd1')).toEqual({
    address: '[::1]:8081',
    credentials: { accessKey: 'key', secret: 'a/b@' },
    tls: true,
    namespace: 'n',
    prefix: 'p_',
    group: 'g',
  });
});

it.each([
  ['key:hunter2@localhost', 'gRPC port'],
  ['key:hunter2/x@localhost:1', 'percent-encoded'],
  ['key:1?hunter2@localhost:1', 'only parameters'],
  ['key:hunter2%@localhost:1', '%25'],
  ['hunter2@localhost:1', 'both'],
  ['a%0Ab:hunter2@localhost:1', 'ASCII'],
  ['localhost:1/hunter2', 'write it as'],
  ['localhost:1?secret=hunter2', 'only parameters'],
  ['localhost:1?tls=hunter2', 'true or false'],
  ['localhost:1?tls=true&tls=false', 'twice'],
  ['localhost:1?tls-ca=hunter2', 'needs tls=true'],
  ['localhost:1?tls=true&tls-ca=hunter2', 'ENOENT'],
  ['localhost:1?tls=true&tls-ca=package.json', 'no PEM certificate'],
  ['localhost:1?group=hunter2!', 'group must be'],
  ['localhost:1?prefix=', 'prefix must be'],
])('refuses %s without quoting it', (rest, reason) => {
  const parse = () => parseRocketMqUrl(`rocketmq://${rest}`, 'd1');
  expect(parse).toThrow(StartError);
  expect(parse).toThrow(reason);
  expect(parse).not.toThrow('hunter2');
});
