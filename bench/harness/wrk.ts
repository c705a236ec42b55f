import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { type Program, requireProgram } from '../../test/support/servers/programs.ts';

export const CONNECTIONS = 256;
export const wrkProgram: Program = { name: 'wrk', folders: ['/usr/bin'], install: 'sudo apt-get install wrk' };

const SCRIPT = fileURLToPath(new URL('./send-once.lua', import.meta.url));
// Purchase tokens last five minutes, so a longer burst could only measure refusals.
const LIMIT_SECONDS = 240;

export interface BuyerRequest {
  method: 'GET' | 'POST';
  path: string;
  jwt: string;
  body?: unknown;
}

export interface Burst {
  /** When the first request was sent, on the clock of `Date.now()`. */
  startedAtMs: number;
  /** How many answers there were of each kind, such as `202 PROCESSING` or `409 sold_out`. */
  answers: Record<string, number>;
}

/** Sends each request once, as fast as the server answers, and returns after the last answer. */
export async function sendOnce(url: string, requests: BuyerRequest[]): Promise<Burst> {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-wrk-'));
  try {
    const file = join(folder, 'requests');
    const { host } = new URL(url);
    await writeFile(file, requests.map((request) => `${toHttp(host, request)}\0`).join(''));
    const args = ['-t1', `-c${CONNECTIONS}`, `-d${LIMIT_SECONDS}s`, '-s', SCRIPT, url, '--', file];
    const { stdout, stderr } = await promisify(execFile)(requireProgram(wrkProgram), args);
    const summary = stdout.split('\n').find((line) => line.startsWith('{'));
    if (!summary) throw new Error(`Some requests had no answer within ${LIMIT_SECONDS} s:\n${stdout}${stderr}`);
    return JSON.parse(summary);
  } finally {
    await rm(folder, { recursive: true });
  }
}

function toHttp(host: string, { method, path, jwt, body }: BuyerRequest): string {
  const head = `${method} ${path} HTTP/1.1\r\nHost: ${host}\r\nAuthorization: Bearer ${jwt}\r\n`;
  if (body === undefined) return `${head}\r\n`;
  const json = JSON.stringify(body);
  return `${head}Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`;
}
