import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { type Program, requireProgram } from '../../test/support/servers/programs.ts';

export const CONNECTIONS = 256;
export const wrkProgram: Program = { name: 'wrk', folders: ['/usr/bin'], install: 'sudo apt-get install wrk' };

// Purchase tokens last five minutes, so a longer burst could only measure refusals.
const LIMIT_SECONDS = 240;

export interface BuyerRequest {
  method: 'GET' | 'POST';
  path: string;
  jwt?: string;
  /** Sent as `Prefer: wait`. */
  waitSeconds?: number;
  body?: unknown;
}

export interface Burst {
  /** When the first request was sent, on the clock of `Date.now()`. */
  startedAtMs: number;
  /** From then to the last answer. */
  seconds: number;
  /** What wrk itself used meanwhile. */
  cpuMs: number;
  /** How many answers there were of each kind, such as `202 PROCESSING` or `409 sold_out`. */
  answers: Record<string, number>;
}

export interface Flood {
  /** For each second from the first answer, how many answers there were of each HTTP status. */
  seconds: Record<number, number>[];
  broken: number;
}

/** Sends each request once, as fast as the server answers, and returns after the last answer. */
export function sendOnce(url: string, requests: BuyerRequest[], connections = CONNECTIONS): Promise<Burst> {
  return withFile(listOf(url, requests), (file) => wrk('send-once.lua', url, connections, LIMIT_SECONDS, [file]));
}

/** One whole visit for each JWT, each on a new connection. A visit is counted by its last answer. */
export function sendVisits(url: string, saleId: string, sku: string, jwts: string[]): Promise<Burst> {
  const args = [saleId, sku, String(CONNECTIONS), String(LIMIT_SECONDS)];
  return withFile(jwts.join('\n'), (file) => wrk('visit.lua', url, CONNECTIONS, LIMIT_SECONDS, [file, ...args]));
}

/** Keeps `depth` requests outstanding on each connection, and starts `meanwhile` together with them. */
export function flood<T>(
  url: string,
  requests: BuyerRequest[],
  { connections, depth, seconds }: { connections: number; depth: number; seconds: number },
  meanwhile: () => Promise<T>,
): Promise<[Flood, T]> {
  return withFile(listOf(url, requests), (file) =>
    Promise.all([wrk<Flood>('flood.lua', url, connections, seconds, [file, String(depth)]), meanwhile()]),
  );
}

async function wrk<T>(script: string, url: string, connections: number, seconds: number, args: string[]): Promise<T> {
  const path = fileURLToPath(new URL(script, import.meta.url));
  const options = ['-t1', `-c${connections}`, `-d${seconds}s`, '-s', path, url, '--', ...args];
  const { stdout, stderr } = await promisify(execFile)(requireProgram(wrkProgram), options);
  const summary = stdout.split('\n').find((line) => line.startsWith('{'));
  if (!summary) throw new Error(`Some requests had no answer within ${seconds} s:\n${stdout}${stderr}`);
  return JSON.parse(summary);
}

function listOf(url: string, requests: BuyerRequest[]): string {
  const { host } = new URL(url);
  return requests.map((request) => `${toHttp(host, request)}\0`).join('');
}

async function withFile<T>(content: string, use: (file: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-wrk-'));
  try {
    const file = join(folder, 'requests');
    await writeFile(file, content);
    return await use(file);
  } finally {
    await rm(folder, { recursive: true });
  }
}

export function toHttp(host: string, { method, path, jwt, waitSeconds, body }: BuyerRequest): string {
  const login = jwt ? `Authorization: Bearer ${jwt}\r\n` : '';
  const prefer = waitSeconds ? `Prefer: wait=${waitSeconds}\r\n` : '';
  const head = `${method} ${path} HTTP/1.1\r\nHost: ${host}\r\n${login}${prefer}`;
  if (body === undefined) return `${head}\r\n`;
  const json = JSON.stringify(body);
  return `${head}Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`;
}
