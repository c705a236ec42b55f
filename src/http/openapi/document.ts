// The OpenAPI document. It is made at the first request for it, so it costs the routes nothing.
import { STATUS_CODES } from 'node:http';
import swagger from '@fastify/swagger';
import type { FastifyInstance, FastifySchema, RouteOptions } from 'fastify';
import { VERSION } from '../../platform/version.ts';
import type { Schema } from '../body-schema.ts';
import { sendJsonParts } from '../download.ts';
import { Components, capitalised, type Side } from './components.ts';
import { errorResponses } from './errors.ts';
import { OPERATIONS, REQUEST_HEADERS } from './operations.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The calls that the engine makes to a URL that this route is given, by their ids. */
    webhooks?: Record<string, Operation>;
  }
}

type Content = Record<string, { schema: Schema }>;

export interface Operation {
  operationId?: string;
  tags?: string[];
  summary: string;
  description?: string;
  parameters?: { name: string; in: string; required: boolean; description?: string; schema: Schema }[];
  requestBody?: { required: boolean; content: Content };
  responses: Record<string, { description: string; content?: Content }>;
}

interface Document {
  paths: Record<string, Record<string, Operation>>;
  webhooks?: Record<string, { post: Operation }>;
  components: { schemas: Record<string, Schema> };
}

export async function useOpenApi(http: FastifyInstance): Promise<void> {
  const webhooks: Record<string, Operation> = {};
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
    transform: ({ url, route }) => {
      Object.assign(webhooks, route.config?.webhooks);
      return { url, schema: described(route) };
    },
  });
  let document: Buffer | undefined;
  http.get('/openapi.json', { schema: { hide: true } }, (_request, reply) => {
    document ??= Buffer.from(JSON.stringify(finished(JSON.parse(JSON.stringify(http.swagger())), webhooks)));
    return sendJsonParts(reply, [document]);
  });
}

/** Marks the routes of a scope in the OpenAPI document. */
export function describeScope(scope: FastifyInstance, tag: string, scheme?: 'buyer' | 'admin'): void {
  scope.addHook('onRoute', (route) => {
    route.schema = { tags: [tag], security: scheme ? [{ [scheme]: [] }] : [], ...route.schema };
  });
}

function described(route: RouteOptions): FastifySchema {
  const [operationId, ...codes] = OPERATIONS[`${route.method} ${route.url}`] ?? [];
  const response = { ...(route.schema?.response as object), ...errorResponses(route, codes) };
  return { ...route.schema, operationId, response };
}

function finished(document: Document, webhooks: Record<string, Operation>): Document {
  const components = new Components();
  for (const methods of Object.values(document.paths)) {
    for (const operation of Object.values(methods)) finish(operation, 'input', components);
  }
  for (const [operationId, original] of Object.entries(webhooks)) {
    const post = { operationId, tags: ['webhooks'], ...structuredClone(original) };
    // The shop reads a webhook's body, as it does an answer.
    finish(post, 'answer', components);
    document.webhooks = { ...document.webhooks, [operationId]: { post } };
  }
  document.components.schemas = components.schemas;
  return document;
}

function finish(operation: Operation, bodySide: Side, components: Components): void {
  const { operationId = '', parameters = [], requestBody, responses } = operation;
  const name = capitalised(operationId || operation.summary.replace(/\W+/g, ''));
  for (const parameter of parameters) parameter.schema = components.refer(parameter.schema, 'input', name);
  for (const [header, description] of Object.entries(REQUEST_HEADERS[operationId] ?? {})) {
    parameters.push({ name: header, in: 'header', required: false, description, schema: { type: 'string' } });
    operation.parameters = parameters;
  }
  for (const body of Object.values(requestBody?.content ?? {})) {
    body.schema = components.refer(body.schema, bodySide, name);
  }
  for (const [status, response] of Object.entries(responses)) {
    if (response.description === 'Default Response') response.description = STATUS_CODES[status] ?? '';
    for (const [type, body] of Object.entries(response.content ?? {})) {
      if (/[/+]json$/.test(type)) body.schema = components.refer(body.schema, 'answer', `${name}Response`);
      else body.schema = type === 'text/plain' ? { type: 'string' } : { type: 'string', format: 'binary' };
    }
  }
}
