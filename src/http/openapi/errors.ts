// The errors of a call, as the OpenAPI document lists them.
import { STATUS_CODES } from 'node:http';
import type { RouteOptions } from 'fastify';
import { Problem } from '../../api/common.ts';
import { PROBLEM_CODES, type ProblemCode, problemOf } from '../problems.ts';

/** What an id in the path can fail to name. A PUT creates it instead. */
const UNKNOWN: readonly (readonly [path: RegExp, code: ProblemCode])[] = [
  [/^\/\w+\/sales\/:id/, 'unknown_sale'],
  [/^\/\w+\/orders\/:id/, 'unknown_order'],
  [/^\/admin\/webhooks\/:id/, 'unknown_webhook'],
];

const BY_LOGIN: Readonly<Record<string, ProblemCode[]>> = {
  buyer: ['unauthenticated', 'blocked'],
  admin: ['unauthenticated', 'forbidden'],
};

const RETRY_AFTER = { 'Retry-After': { type: 'integer', description: 'Seconds to wait.' } };

function commonCodes({ method, url, schema, config }: RouteOptions): ProblemCode[] {
  const logins = schema?.security?.flatMap((scheme) => Object.keys(scheme)) ?? [];
  const codes: ProblemCode[] = ['invalid_request', 'internal_error', 'busy'];
  codes.push(...logins.flatMap((login) => BY_LOGIN[login] ?? []));
  if (config?.limitedAs) codes.push('rate_limited');
  if (method !== 'PUT') codes.push(...UNKNOWN.filter(([path]) => path.test(url)).map(([, code]) => code));
  return codes;
}

/** One response for each status that the call can fail with. */
export function errorResponses(route: RouteOptions, own: readonly ProblemCode[]): Record<number, object> {
  const all = new Set([...commonCodes(route), ...own]);
  const byStatus = new Map<number, ProblemCode[]>();
  for (const code of PROBLEM_CODES.filter((each) => all.has(each))) {
    const { status } = problemOf(code);
    byStatus.set(status, [...(byStatus.get(status) ?? []), code]);
  }
  if (route.url.includes(':')) byStatus.set(414, ['invalid_request']);
  if (route.method !== 'GET') byStatus.set(413, ['invalid_request']).set(415, ['invalid_request']);
  return Object.fromEntries([...byStatus].map(([status, codes]) => [status, responseWith(status, codes)]));
}

function responseWith(status: number, codes: ProblemCode[]): object {
  return {
    description: `${STATUS_CODES[status]}: ${codes.join(', ')}`,
    ...((status === 429 || status === 503) && { headers: RETRY_AFTER }),
    content: { 'application/problem+json': { schema: Problem } },
  };
}
