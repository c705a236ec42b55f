import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PublicSaleSummary } from '../../src/client/index.ts';
import { formatMoney, formatTime } from '../shared/format.ts';
import { Button } from '../shared/parts/controls.tsx';
import { LanguageButton } from '../shared/parts/language.tsx';
import { awaitsDraw, phaseOf } from '../shared/rules.ts';
import type { Words } from '../shared/words/en.ts';
import type { Language } from '../shared/words/language.ts';
import type { ListWords } from './words.ts';

export interface Listed {
  sales: readonly PublicSaleSummary[];
  more: boolean;
}

interface View extends Language {
  words: ListWords;
  now: number;
}

interface PageProps {
  view: View;
  listed: Listed | undefined;
  offline: boolean;
  onLanguage(): void;
  onMore(): void;
}

export function Page({ view, listed, offline, onLanguage, onMore }: PageProps): VNode {
  const { say, words, now } = view;
  const sales = listed?.sales.filter((sale) => phaseOf(sale, now) !== 'ended') ?? [];
  const status = offline ? words.offline : !listed ? say.loading : sales.length === 0 && words.none;
  const on = sales.filter((sale) => hasBegun(sale, now));
  const next = sales.filter((sale) => !hasBegun(sale, now));
  return (
    <>
      <header class="bar">
        <LanguageButton say={say} onSwitched={onLanguage} />
      </header>
      <main class="sales">
        <h1>{words.title}</h1>
        <Group title={words.on} sales={on} view={view} />
        <Group title={words.next} sales={next} view={view} />
        {listed?.more && (
          <Button kind="outline" onPress={onMore}>
            {say.showMore}
          </Button>
        )}
        <p class="prose" role="status">
          {status}
        </p>
      </main>
    </>
  );
}

/** By its times, because a paused sale may be in either group. */
const hasBegun = (sale: PublicSaleSummary, now: number): boolean =>
  now >= Date.parse(sale.presaleStartsAt ?? sale.startsAt);

function Group({ title, sales, view }: { title: string; sales: PublicSaleSummary[]; view: View }): VNode | null {
  if (sales.length === 0) return null;
  return (
    <section>
      <h2>{title}</h2>
      <ul>
        {sales.map((sale) => (
          <Card key={sale.id} sale={sale} view={view} />
        ))}
      </ul>
    </section>
  );
}

function Card({ sale, view }: { sale: PublicSaleSummary; view: View }): VNode {
  const { say, words, locale, now } = view;
  const [broken, setBroken] = useState<string>();
  const { imageUrl } = sale;
  const stage = stageOf(sale, now);
  const price = formatMoney(sale.lowestPrice, sale.currency, locale);
  return (
    <li>
      <a href={`sale/${sale.id}`}>
        <div>
          <p class={`stage ${stage}`}>{say.phase[stage]}</p>
          <h3 dir="auto">{sale.title}</h3>
          <p>{sale.lowestPrice === sale.highestPrice ? price : words.from(price)}</p>
        </div>
        {imageUrl && imageUrl !== broken && (
          <img src={imageUrl} alt="" loading="lazy" onError={() => setBroken(imageUrl)} />
        )}
        <p class="when">{nextMoment(sale, view)}</p>
      </a>
    </li>
  );
}

function stageOf(sale: PublicSaleSummary, now: number): keyof Words['phase'] {
  const phase = phaseOf(sale, now);
  if (phase !== 'open') return phase;
  if (awaitsDraw(sale)) return 'entering';
  return sale.soldOut ? 'soldOut' : 'open';
}

function nextMoment(sale: PublicSaleSummary, { say, words, locale, now }: View): string {
  const moments = [
    [sale.presaleStartsAt, words.earlyAccess],
    [sale.startsAt, sale.presaleStartsAt ? say.opensToAll : words.opens],
    [sale.entriesCloseAt ?? sale.drawAt, words.entriesClose],
    [sale.drawAt, words.drawHeld],
  ] as const;
  const [time = sale.endsAt, sentence = words.ends] = moments.find(([each]) => Date.parse(each ?? '') > now) ?? [];
  return sentence(formatTime(time, locale, now));
}
