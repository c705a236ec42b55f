import type { GateSync } from '../gate/sync.ts';
import type { Hub } from '../journal/hub.ts';
import type { CommitNotices } from '../journal/notices.ts';
import type { AfterCommit } from '../ledger/commit/committer.ts';
import { waitAtMost } from '../platform/loop.ts';
import { type Entry, mayOpen } from '../sale/entry.ts';

/** A caller waits until the gate has its commit, but at most this long, so a rebuild or an outage does not block it. */
const WAIT_FOR_GATE_MS = 250;

interface Needs {
  report(entry: Entry): void;
  hub: Hub;
  notices: CommitNotices | undefined;
  sync: GateSync | undefined;
}

/** Everything that follows a commit in this process. Each step only saves time: the journal has the entry already. */
export function afterCommit({ report, hub, notices, sync }: Needs): AfterCommit {
  return async (entry) => {
    const { saleId, id: headId } = entry;
    const opens = mayOpen(entry);
    // Metrics, traces and the log.
    report(entry);
    // This process: the catalog, sale pages, buyers' sockets, webhooks and topics.
    hub.announce({ saleId, headId, revision: entry.sale?.revision, entry, opens });
    // Other instances. This goes before the gate, so that they stop refusing from memory before anyone can win.
    if (opens || entry.events.length > 0) notices?.publish(saleId, headId, opens);
    // The gate. If this fails, the scheduler's next check brings it up to date.
    if (sync) await waitAtMost(WAIT_FOR_GATE_MS, sync.publish(entry));
  };
}
