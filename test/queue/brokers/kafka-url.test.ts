import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { StartError } from '../../../src/platform/errors.ts';
import { parseKafkaUrl } from '../../../src/queue/brokers/kafka/url.ts';

const NOT_PEM = fileURLToPath(import.meta.url);

it('reads hosts, and has defaults for the rest', () => {
  expect(parseKafkaUrl('kafka://a,b.example:9093,[::1]:9094')).toEqual({
    connection: {
      bootstrapBrokers: [
        { host: 'a', port: 9092 },
        { host: 'b.example', port: 9093 },
        { host: '::1', port: 9094 },
      ],
    },
    prefix: 'spillway-',
    partitions: 16,
  });
});

it('reads a login and parameters', () => {
  expect(parseKafkaUrl('kafka://sh%6Fp:a%2F:b@a/?tls=true&sasl=plain&prefix=x.&partitions=4&replication=2')).toEqual({
    connection: {
      bootstrapBrokers: [{ host: 'a', port: 9092 }],
      tls: {},
      tlsServerName: true,
      sasl: { mechanism: 'PLAIN', username: 'shop', password: 'a/:b' },
    },
    prefix: 'x.',
    partitions: 4,
    replication: 2,
  });
});

it.each([
  ['u:secret@a?ssl=true', 'unknown parameter'],
  ['u:1?secret@a', 'unknown parameter'],
  ['u:secret/x@a', 'must look like'],
  ['secret@a', 'must look like'],
  ['u:secret@a,', 'must look like'],
  ['u:secret@a:70000', 'must look like'],
  ['u:secret@a/topic', 'must look like'],
  ['u:secret%@a', 'percent-encoded'],
  ['u:secret@a?sasl=secret', 'one of SCRAM-SHA-512'],
  ['a?sasl=plain', 'needs user:password'],
  ['a?tls=yes', 'tls=true or tls=false'],
  ['a?tls=false&tls=true', 'twice'],
  ['a?tls-ca=secret', 'needs tls=true'],
  ['a?tls=true&tls-ca=secret', 'tls-ca that cannot be read (ENOENT)'],
  ['a?tls=true&tls-key=secret', 'both tls-cert and tls-key'],
  [`a?tls=true&tls-cert=${NOT_PEM}&tls-key=${NOT_PEM}`, 'in PEM'],
  ['a?prefix=secret/', 'prefix'],
  ['a?partitions=0', 'partitions from 1 to 1024'],
  ['a?replication=1.5', 'replication from 1 to 32'],
])('refuses kafka://%s without repeating it', (rest, cause) => {
  const parse = () => parseKafkaUrl(`kafka://${rest}`);
  expect(parse).toThrow(StartError);
  expect(parse).toThrow(cause);
  expect(parse).not.toThrow('secret');
});
