import '../shared/parts/parts.css';
import '../storefront/storefront.css';
import './sale-list.css';
import { render } from 'preact';
import { createClient } from '../../src/client/buyer.ts';
import type { PublicSaleSummary } from '../../src/client/index.ts';
import { LIVE_STATES } from '../../src/sale/listing.ts';
import { pageLanguage, rememberLinkedLanguage } from '../shared/parts/language.tsx';
import { repeat } from '../shared/repeat.ts';
import { type Listed, Page } from './page.tsx';
import { listWords } from './words.ts';

const REFRESH_MS = 15_000;
const SALES_AT_FIRST = 48;

// Relative to the page, so that a proxy may serve the engine under a path prefix.
const client = createClient({ url: new URL('.', location.origin + location.pathname).href, retries: 0 });
let listed: Listed | undefined;
let offline = false;
let wanted = SALES_AT_FIRST;
/** How far the server's clock is ahead. A cached list makes this a second wrong, which is enough for this page. */
let offsetMs = 0;

async function read(): Promise<Listed> {
  const sales: PublicSaleSummary[] = [];
  for await (const sale of client.saleSummaries({ state: LIVE_STATES, sort: 'startsAt' })) {
    if (sales.length === 0) offsetMs = Date.parse(sale.serverTime) - Date.now();
    if (sales.length === wanted) return { sales, more: true };
    sales.push(sale);
  }
  return { sales, more: false };
}

const refresh = repeat(async () => {
  try {
    listed = await read();
    offline = false;
    return REFRESH_MS;
  } catch (error) {
    offline = true;
    throw error;
  } finally {
    draw();
  }
}, new AbortController().signal);

function showMore(): void {
  wanted = 2 * (listed?.sales.length ?? wanted);
  refresh();
}

function draw(): void {
  const language = pageLanguage();
  const words = listWords(language.say.tag);
  document.documentElement.lang = language.say.tag;
  document.title = words.title;
  const view = { ...language, words, now: Date.now() + offsetMs };
  render(
    <Page view={view} listed={listed} offline={offline} onLanguage={draw} onMore={showMore} />,
    document.getElementById('page') as HTMLElement,
  );
}

rememberLinkedLanguage();
draw();
// Sales open and end by the clock, so that a crowd need not ask whether the time has come.
setInterval(draw, 1_000);
