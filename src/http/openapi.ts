import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { Problem } from '../api/common.ts';
import { VERSION } from '../platform/version.ts';
import { sendJsonParts } from './download.ts';

const PROBLEM = { description: 'A problem', content: { 'application/problem+json': { schema: Problem } } };

export async function useOpenApi(http: FastifyInstance): Promise<void> {
  await http.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Spillway', version: VERSION, license: { name: 'MIT', identifier: 'MIT' } },
      components: {
        securitySchemes: {
          buyer: { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' },
          admin: { type: 'http', scheme: 'bearer' },
        },
      },
    },
    transform: ({ schema, url }) => ({
      url,
      schema: { ...schema, response: { ...(schema?.response as object), default: PROBLEM } },
    }),
  });
  let document: Buffer | undefined;
  http.get('/openapi.json', { schema: { hide: true } }, (_request, reply) => {
    document ??= Buffer.from(JSON.stringify(http.swagger()));
    return sendJsonParts(reply, [document]);
  });
}

/** Marks the routes of a scope in the OpenAPI document. */
export function describeScope(scope: FastifyInstance, tag: string, scheme?: 'buyer' | 'admin'): void {
  scope.addHook('onRoute', (route) => {
    route.schema = { tags: [tag], security: scheme ? [{ [scheme]: [] }] : [], ...route.schema };
  });
}
