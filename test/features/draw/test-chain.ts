// A drand chain whose secret key the tests know, and a relay of it on loopback.
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { bls12_381 } from '@noble/curves/bls12-381.js';

const bls = bls12_381.shortSignatures;
const SECRET = new Uint8Array(32).fill(7);

/** As a node answers at `/{chain}/info`. */
export const INFO = {
  public_key: bls.getPublicKey(SECRET).toHex(),
  period: 3,
  genesis_time: 1_700_000_000,
  hash: hash('sha256', 'the chain of the tests'),
  schemeID: 'bls-unchained-g1-rfc9380',
};

export const CHAIN = { hash: INFO.hash, publicKey: INFO.public_key, genesisAt: 1_700_000_000_000, periodMs: 3_000 };

export function signRound(round) {
  const message = Buffer.alloc(8);
  message.writeBigUInt64BE(BigInt(round));
  return bls.sign(bls.hash(hash('sha256', message, 'buffer')), SECRET).toHex();
}

/** `answer` gives the body for a round. While it gives nothing, the relay answers 503. */
export async function startRelay(answer = (round) => ({ round, signature: signRound(round) })) {
  const server = createServer((request, response) => {
    relay.asked.push(request.url);
    const body = relay.answer(Number(request.url.split('/').at(-1)));
    response.writeHead(body === undefined ? 503 : 200).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const relay = {
    url,
    answer,
    asked: [],
    env: { SPILLWAY_BEACON_URL: url, SPILLWAY_BEACON_CHAIN: JSON.stringify(INFO) },
    comeBack: () => Object.assign(relay, { answer: (round) => ({ round, signature: signRound(round) }) }),
    stop: () => server.close().closeAllConnections(),
  };
  return relay;
}
