// Recomputes a buyer's rank in a waiting room from the published seed. It uses nothing of Spillway's.
//
//   node examples/room-rank.mjs ROOM_URL BUYER_ID [PASS]
//
// ROOM_URL is like http://127.0.0.1:8080/seckill/sales/lanterns/room. Without a pass, the buyer is taken to have come
// before the start.
import { createHash } from 'node:crypto';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
function fail(message) {
  console.error(message);
  process.exit(1);
}

const [url, buyerId, pass] = process.argv.slice(2);
if (buyerId === undefined) fail('Usage: node room-rank.mjs ROOM_URL BUYER_ID [PASS]');
const room = await (await fetch(url)).json();
if (!room.seed) fail(room.detail ?? `The seed is secret until the start. Its hash is ${room.seedHash}.`);
if (sha256(room.seed) !== room.seedHash) fail('The seed does not have the published hash.');

const lot = Number.parseInt(sha256(`${room.seed}:${buyerId}`).slice(0, 10), 16);
const lateMs = pass === undefined ? -1 : Number(pass.split('.')[3]) - Date.parse(room.startsAt);
if (Number.isNaN(lateMs)) fail('That is not a pass.');
const rank = lateMs < 0 ? lot : 2 ** 40 + lateMs * 1024 + (lot % 1024);
console.log(JSON.stringify({ seedHash: room.seedHash, rank, admitted: rank < room.frontier }));
