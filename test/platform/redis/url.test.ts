import { expect, test } from 'vitest';
import { parseRedisUrl } from '../../../src/platform/redis/url.ts';

test('a Cluster URL gives its hosts, login and TLS', () => {
  expect(parseRedisUrl('rediss+cluster://shop:p%40ss:x@a.example:7000,[::1]:7001,b.example')).toEqual({
    kind: 'cluster',
    tls: true,
    login: { username: 'shop', password: 'p@ss:x' },
    hosts: [
      { host: 'a.example', port: 7000 },
      { host: '::1', port: 7001 },
      { host: 'b.example', port: 6379 },
    ],
  });
});

test("a Sentinel URL keeps the sentinels' login apart", () => {
  expect(parseRedisUrl('redis+sentinel://:one@a.example/main/2?sentinelUsername=u&sentinelPassword=t+w%26o=')).toEqual({
    kind: 'sentinel',
    tls: false,
    login: { password: 'one' },
    hosts: [{ host: 'a.example', port: 26379 }],
    name: 'main',
    db: 2,
    sentinelLogin: { username: 'u', password: 't+w&o=' },
  });
});

test.each([
  ['redis+cluster://', /place 1/],
  ['redis+cluster://:hunter2@a:1,', /place 2/],
  ['redis+cluster://:hunter2@a:65536', /place 1/],
  ['redis+cluster://:hunter2@[nonsense]:1', /place 1/],
  ['redis+cluster://:hunter2@a:1/3', /nothing after/],
  ['redis+cluster://hunter2@a:1', /without a password/],
  ['redis+cluster://:hunter2%@a:1', /%25/],
  ['redis+cluster://:hunter2/x@a:1', /percent-encoded/],
  ['redis+sentinel://:hunter2@a:1', /primary's name/],
  ['redis+sentinel://a:1/main/hunter2', /database number/],
  ['redis+sentinel://a:1/main?password=hunter2', /only the options/],
  ['redis+sentinel://a:1/main?sentinelUsername=hunter2', /without sentinelPassword/],
  ['redis://:hunter2@a:1,b:2', /redis\+cluster/],
])('%s is refused without being quoted', (url, message) => {
  expect(() => parseRedisUrl(url)).toThrow(message);
  expect(() => parseRedisUrl(url)).not.toThrow(/hunter2/);
});
