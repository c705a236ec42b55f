import { type Api, bodyOf, type Json } from './api.ts';

/** Every admin route that the engine has, such as `['POST', '/admin/sales/{id}/pause']`. */
export async function adminRoutes(api: Api): Promise<[method: string, path: string][]> {
  const { paths } = bodyOf(await api.get('/openapi.json'));
  return Object.entries<Json>(paths)
    .filter(([path]) => path.startsWith('/admin'))
    .flatMap(([path, methods]) => Object.keys(methods).map((method): [string, string] => [method.toUpperCase(), path]));
}
