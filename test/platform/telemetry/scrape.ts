import { type Api, bodyOf } from '../../support/api.ts';

export const scrape = async (api: Api): Promise<string> => bodyOf(await api.admin('GET', '/metrics'));

export function figureOf(text: string, series: string) {
  const line = text.split('\n').find((each) => each.startsWith(`${series} `));
  return Number(line?.slice(series.length));
}
