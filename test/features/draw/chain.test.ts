import { bls12_381 } from '@noble/curves/bls12-381.js';
import { expect, it, onTestFinished } from 'vitest';
import { readBeacon } from '../../../src/app/beacon-config.ts';
import { fetchRound } from '../../../src/features/draw/beacon.ts';
import { isSignatureOf, QUICKNET } from '../../../src/features/draw/chain.ts';
import { roundDueAt, roundFor } from '../../../src/sale/line/beacon.ts';
import { CHAIN, INFO, signRound, startRelay } from './test-chain.ts';

const ROUND_123 = 'b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486d591aa9d43765482e26cd02df835d3546d23c4b13e0dfc92';
const ROUND_1000 = 'b44679b9a59af2ec876b1a6b1ad52ea9b1615fc3982b19576350f93447cb1125e342b73a8dd2bacbe47e4b6b63ed5e39';

it('accepts two rounds that quicknet has published', async () => {
  expect(await isSignatureOf(QUICKNET, 123, ROUND_123)).toBe(true);
  expect(await isSignatureOf(QUICKNET, 1_000, ROUND_1000)).toBe(true);
});

it.each([
  ['another round', () => ROUND_1000],
  ["another key's signature", () => signRound(123)],
  ['a changed digit', () => ROUND_123.replace(/2$/, '3')],
  ['the negated point', () => ROUND_123.replace(/^b/, '9')],
  ['the point at infinity', () => 'c'.padEnd(96, '0')],
  ['the same point in its long encoding', () => bls12_381.G1.Point.fromHex(ROUND_123).toHex(false)],
  ['no hex', () => 'nothing'],
])('refuses %s', async (_, signature) => {
  expect(await isSignatureOf(QUICKNET, 123, signature())).toBe(false);
});

it('takes the first round that is due a whole minute after the draw', () => {
  const dueAt = (1_692_803_367 + 3 * 999) * 1_000;
  expect(roundDueAt(QUICKNET, 1_000)).toBe(dueAt);
  const rounds = [-3_000, -2_999, 0, 1].map((ms) => roundFor(QUICKNET, dueAt - 60_000 + ms));
  expect(rounds).toEqual([999, 1_000, 1_000, 1_001]);
  expect(roundFor(QUICKNET, 0)).toBe(1);
});

it('passes over a relay that is away, lies or floods', async () => {
  const answers = [() => undefined, (round) => ({ round, signature: signRound(round + 1) }), () => 'x'.repeat(99_999)];
  const relays = await Promise.all([...answers, undefined].map((answer) => startRelay(answer)));
  for (const relay of relays) onTestFinished(relay.stop);
  const urls = relays.map(({ url }) => url);
  const ask = (some) => fetchRound(some, { chain: CHAIN, round: 9 }, new AbortController().signal);
  expect(await ask(urls)).toBe(signRound(9));
  expect(relays[3].asked).toEqual([`/${CHAIN.hash}/public/9`]);
  const faults = ['answered 503', "not this round's signature", 'has over'];
  expect(await ask(urls.slice(0, 3))).toEqual({ faults: faults.map((fault) => expect.stringContaining(fault)) });
});

it('reads the settings, and names what is wrong with them', () => {
  const [url, info] = ['http://127.0.0.1:1', JSON.stringify(INFO)];
  expect(readBeacon({}).chain).toBe(QUICKNET);
  expect(readBeacon({ SPILLWAY_BEACON_URL: 'none' }).urls).toEqual([]);
  expect(readBeacon({ SPILLWAY_BEACON_URL: ` ${url}/, ${url}/a `, SPILLWAY_BEACON_CHAIN: info })).toEqual({
    chain: CHAIN,
    urls: [url, `${url}/a`],
  });
  for (const wrong of ['relay', ' ', `${url}/?a=b`, `${url}/${CHAIN.hash}`]) {
    expect(() => readBeacon({ SPILLWAY_BEACON_URL: wrong })).toThrow('SPILLWAY_BEACON_URL must be');
  }
  expect(() => readBeacon({ SPILLWAY_BEACON_CHAIN: info })).toThrow('needs SPILLWAY_BEACON_URL');
  expect(() => readBeacon({ SPILLWAY_BEACON_CHAIN: CHAIN.hash })).toThrow('/{chain}/info');
  const chained = JSON.stringify({ ...INFO, schemeID: 'pedersen-bls-chained' });
  expect(() => readBeacon({ SPILLWAY_BEACON_CHAIN: chained })).toThrow('schemeID must be');
});
