import { fileURLToPath } from 'node:url';
import helmet from '@fastify/helmet';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Role } from '../../platform/roles.ts';
import type { CorsSettings } from '../cors.ts';

// The pages are built. This path leads to them from both src/ and dist/.
const ROOT = fileURLToPath(new URL('../../../dist/web/', import.meta.url));
const HIDDEN = { schema: { hide: true } };
const MAX_AGE_MS = 60_000;

type OfSale = { Params: { id: string }; Querystring: { returnUrl?: unknown } };

/** Relative to a path below `/sale/{id}/`, so that it holds behind a proxy that adds a prefix. */
const storefrontOf = (saleId: string, search: string): string => `../${encodeURIComponent(saleId)}${search}`;

/** Where a buyer's JWT may go: to a page on an origin that the shop has listed by name, or else to the storefront. */
export function pageAfterLogin(saleId: string, returnUrl: string, origins: readonly string[]): string {
  const url = /^https?:/i.test(returnUrl) && URL.canParse(returnUrl) ? new URL(returnUrl) : undefined;
  if (url && origins.includes(url.origin)) return url.origin + url.pathname + url.search;
  return storefrontOf(saleId, url?.pathname.endsWith(`/sale/${saleId}`) ? url.search : '');
}

/** The storefront and its buy button (the catalog role), and the console (admin). They hold no data: that comes by the API. */
export async function pageRoutes(
  http: FastifyInstance,
  roles: ReadonlySet<Role>,
  settings: CorsSettings,
): Promise<void> {
  await http.register(helmet, {
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: ["'self'"],
        // Items' pictures are wherever the shop keeps them.
        imgSrc: ['https:', 'http:', 'data:'],
        // The library that writes the console's xlsx files compresses a large one in a worker.
        workerSrc: ['blob:'],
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
    serve('/sale', 'sale-list.html');
    http.get('/sale/', HIDDEN, ({ url }, reply) => reply.redirect(`../sale${url.replace(/^[^?]*/, '')}`, 308));
    serve('/sale/:id', 'storefront.html');
    http.get<OfSale>('/sale/:id/', HIDDEN, ({ params, url }, reply) =>
      reply.redirect(storefrontOf(params.id, new URL(url, 'http://engine').search), 308),
    );
    // The shop's login ends here, with the JWT in the fragment. The browser carries the fragment through a redirect.
    http.get<OfSale>('/sale/:id/signed-in', HIDDEN, ({ params, query }, reply) =>
      reply
        .header('cache-control', 'no-store')
        .redirect(pageAfterLogin(params.id, String(query.returnUrl), settings.current.corsOrigins), 303),
    );
    for (const file of [
      'storefront.js',
      'storefront.css',
      'buy-button.js',
      'draw-check.js',
      'sale-list.js',
      'sale-list.css',
    ])
      serve(`/assets/${file}`, file);
  }
  if (roles.has('admin')) {
    serve('/console', 'console.html');
    // The page's links are relative, so that a proxy may serve it under a path. So is this redirect.
    http.get('/console/', HIDDEN, ({ url }, reply) => reply.redirect(`../console${url.replace(/^[^?]*/, '')}`));
    for (const file of ['console.js', 'console.css']) serve(`/console/${file}`, file);
  }
}
