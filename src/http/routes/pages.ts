import { fileURLToPath } from 'node:url';
import helmet from '@fastify/helmet';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Role } from '../../platform/roles.ts';

// The pages are built. This path leads to them from both src/ and dist/.
const ROOT = fileURLToPath(new URL('../../../dist/web/', import.meta.url));
const HIDDEN = { schema: { hide: true } };
const MAX_AGE_MS = 60_000;

/** The storefront and its buy button (the catalog role), and the console (admin). They hold no data: that comes by the API. */
export async function pageRoutes(http: FastifyInstance, roles: ReadonlySet<Role>): Promise<void> {
  await http.register(helmet, {
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: ["'self'"],
        // Items' pictures are wherever the shop keeps them.
        imgSrc: ['https:', 'http:', 'data:'],
        baseUri: ["'none'"],
        objectSrc: ["'none'"],
        frameAncestors: ["'none'"],
        formAction: ["'self'"],
      },
    },
    // The buy button's script is loaded by the shop's pages.
    crossOriginResourcePolicy: { policy: 'cross-origin' },
    // HSTS applies to the shop's whole domain, so the proxy that terminates TLS decides on it.
    strictTransportSecurity: false,
  });
  await http.register(fastifyStatic, { root: ROOT, serve: false, preCompressed: true, maxAge: MAX_AGE_MS });
  const serve = (url: string, file: string): unknown =>
    http.get(url, HIDDEN, (_request, reply: FastifyReply) => reply.sendFile(file));

  if (roles.has('catalog')) {
    serve('/sale/:id', 'storefront.html');
    for (const file of ['storefront.js', 'storefront.css', 'buy-button.js']) serve(`/assets/${file}`, file);
  }
  if (roles.has('admin')) {
    serve('/console', 'console.html');
    // The page's links are relative, so that a proxy may serve it under a path. So is this redirect.
    http.get('/console/', HIDDEN, ({ url }, reply) => reply.redirect(`../console${url.replace(/^[^?]*/, '')}`));
    for (const file of ['console.js', 'console.css']) serve(`/console/${file}`, file);
  }
}
