// The review of a sale's line.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { EntrantFilter, LineSummary } from '../../../src/features/entrants/schemas.ts';
import { PLACE_STATUSES } from '../../../src/features/line/schemas.ts';
import { Act } from '../forms/ask.tsx';
import { type Field, PLAIN, type Texts, textOf } from '../forms/fields.ts';
import { Inputs } from '../forms/inputs.tsx';
import { trimPasted } from '../forms/lists.ts';
import { type Loaded, useList, useLoad } from '../loading.ts';
import { count } from '../money.ts';
import { isInLine, RemovalCard, RemovalNotice, type Remover, useRemover } from '../sale/removal.tsx';
import { useAdmin, useMay } from '../session.ts';
import { when } from '../time.ts';
import { offerFile } from '../ui/download.ts';
import { Badge, Card, Facts, Page, Show } from '../ui/parts.tsx';
import { List, Table } from '../ui/table.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/entrants.ts';

const STATUSES = Object.fromEntries(PLACE_STATUSES.map((status) => [status, common.states[status]]));

const FIELDS: readonly Field[] = [
  { path: 'buyerId', label: say.buyerId, optional: true },
  { path: 'status', label: common.status, choices: { '': say.any, ...STATUSES } },
  { path: 'sku', label: 'SKU', optional: true },
  { path: 'network', label: say.network, optional: true },
];

const linkTo = (id: string, filter: Record<string, string>): string =>
  `#/sales/${id}/line?${new URLSearchParams(Object.entries(filter).filter(([, value]) => value !== ''))}`;

export function Entrants({ id, query }: { id: string; query: URLSearchParams }): VNode {
  const [round, setRound] = useState(0);
  const reload = (): void => setRound((before) => before + 1);
  const remover = useRemover(id, reload);
  const mayRemove = useMay('admin');
  const filter = Object.fromEntries([...query].filter(([name]) => FIELDS.some(({ path }) => path === name)));
  const filtered = Object.keys(filter).length > 0;
  const about = (
    <>
      <a href={`#/sales/${id}`}>{id}</a>
      {filtered && (
        <>
          {' · '}
          <a href={`#/sales/${id}/line`}>{say.everyone}</a>
        </>
      )}
    </>
  );
  return (
    <Page
      title={say.title}
      about={about}
      actions={
        <button type="button" onClick={reload}>
          {say.refresh}
        </button>
      }
    >
      {remover.last && <RemovalNotice saleId={id} report={remover.last} />}
      {!filtered && <Counts key={`counts ${round}`} id={id} remover={remover} />}
      {!filtered && mayRemove && <RemovalCard remover={remover} />}
      <Search id={id} stored={filter} again={reload} />
      <Places key={`places ${round}`} id={id} filter={filter} remover={remover} />
    </Page>
  );
}

/** Counting and searching read the whole line, so they do not repeat by themselves. */
const asOf = ({ at }: Loaded<unknown>): VNode | null => (at ? <p class="about">{common.asOf(when(at))}</p> : null);

function RemoveButton({ onClick }: { onClick(): void }): VNode | null {
  return useMay('admin') ? (
    <button type="button" class="wary" onClick={onClick}>
      {say.remove}
    </button>
  ) : null;
}

function Counts({ id, remover }: { id: string; remover: Remover }): VNode {
  const summary = useLoad((admin) => admin.lineSummary(id));
  const figures = ({ byStatus, items, networks }: LineSummary): VNode => (
    <>
      <Card title={say.counts}>
        <div class="pair">
          <Facts
            facts={Object.fromEntries(PLACE_STATUSES.map((status) => [common.states[status], count(byStatus[status])]))}
          />
          <Table
            rows={items.filter(({ places }) => places > 0)}
            keyOf={({ sku }) => sku}
            empty={say.nobody}
            columns={[
              [common.item, ({ sku }) => <a href={linkTo(id, { sku })}>{sku}</a>, 'long'],
              [say.places, (item) => count(item.places), 'figure'],
              [say.firstChoice, (item) => count(item.firstChoice), 'figure'],
              [say.units, (item) => count(item.units), 'figure'],
            ]}
          />
        </div>
        {asOf(summary)}
      </Card>
      <Card title={say.networks}>
        <p class="about">{say.networksAbout}</p>
        <Table
          rows={networks}
          keyOf={({ network }) => network}
          empty={say.noNetworks}
          columns={[
            [
              say.network,
              ({ network }) => (
                <a class="id" href={linkTo(id, { network })}>
                  {network}
                </a>
              ),
            ],
            [say.places, ({ places }) => count(places), 'figure'],
            ['', ({ network }) => <Act label={say.removeAll} run={() => remover.askForNetwork(network)} />],
          ]}
        />
      </Card>
    </>
  );
  return <Show of={summary}>{figures}</Show>;
}

function Search({ id, stored, again }: { id: string; stored: Texts; again(): void }): VNode {
  const [typed, setTyped] = useState<Texts>({});
  const search = (event: Event): void => {
    event.preventDefault();
    const texts = FIELDS.map((field) => [field.path, trimPasted(textOf(field, { stored, typed }, PLAIN))]);
    const link = linkTo(id, Object.fromEntries(texts));
    if (link === location.hash) again();
    else location.hash = link;
  };
  return (
    <form class="card search" onSubmit={search}>
      <Inputs fields={FIELDS} draft={{ stored, typed }} onType={setTyped} />
      <button type="submit" class="primary">
        {say.search}
      </button>
    </form>
  );
}

function Places({ id, filter, remover }: { id: string; filter: EntrantFilter; remover: Remover }): VNode {
  const admin = useAdmin();
  const places = useList(() => admin.places(id, filter));
  const download = async (): Promise<void> => {
    const stream = await admin.placesCsv(id, filter);
    offerFile(`${id}-line.csv`, await new Response(stream, { headers: { 'content-type': 'text/csv' } }).blob());
  };
  return (
    <Card title={say.places} actions={<Act label={say.exportCsv} needs="read" run={download} />}>
      <List
        of={places}
        keyOf={(place) => place.id}
        empty={say.noMatch}
        columns={[
          [common.buyer, (place) => place.buyerId, 'long'],
          [
            common.status,
            ({ status, reason }) => (
              <>
                <Badge state={status} /> {reason}
              </>
            ),
            'long',
          ],
          [say.rank, ({ rank }) => rank && count(rank), 'figure'],
          [say.position, ({ position }) => position && count(position), 'figure'],
          [common.item, (place) => `${count(place.quantity)} × ${place.skus.join(common.comma)}`, 'long'],
          [
            say.network,
            ({ network }) =>
              network && (
                <a class="id" href={linkTo(id, { network })}>
                  {network}
                </a>
              ),
          ],
          [say.joined, (place) => when(place.joinedAt), 'long'],
          ['', (place) => isInLine(place) && <RemoveButton onClick={() => remover.askFor([place.buyerId])} />],
        ]}
      />
      {asOf(places)}
    </Card>
  );
}
