/** What is missing from the graph, and from the answer about a selection. */
import type { WireGap } from "../generated/wire";
import { type Met, notComplete } from "../graph/gaps";
import { counted, number } from "../layout/text";
import type { AppState } from "../state";
import { breakable, Goto, List, place, Sheet } from "./parts";

const TOLD_FIRST = 2;

export function Gaps({ app, only }: { app: AppState; only?: number[] }) {
  const { gaps = [], gap_count: count = 0, warning_count: warnings = 0, coverage } = app.graph.slice.outline;
  const shown = only ? only.flatMap((rank) => gaps[rank] ?? []) : gaps;
  return (
    <Sheet
      title="Gaps"
      beside={only ? `of ${(app.panel?.is === "gaps" && app.panel.of) || "the selection"}` : coverage}
      close={() => app.setPanel(null)}
    >
      <p class="muted">
        {count
          ? "Each may make an answer wrong or short. The costliest comes first."
          : "Nothing that was read is known to be missing."}
      </p>
      <List items={shown}>{(gap) => <GapEntry app={app} gap={gap} />}</List>
      {shown.length < (only?.length ?? count) && (
        <p class="muted">{`These are the first ${number(shown.length)}. lineage.gaps() lists all.`}</p>
      )}
      {warnings > 0 && (
        <p>
          <button type="button" class="link" onClick={() => app.setPanel({ is: "warnings" })}>
            {warnings > 1 ? `All ${number(warnings)} warnings` : "1 warning"}
          </button>
        </p>
      )}
    </Sheet>
  );
}

export function GapEntry({ app, gap }: { app: AppState; gap: WireGap }) {
  const { code, message, advice, entries, count = 1, affected = 0, file, line } = gap;
  const more = count > 1 && file ? ` and ${counted(count - 1, "more place")}` : "";
  return (
    <div class="hop gap">
      <div class="line">
        <span class="strong warn">{code}</span>
        <span class="muted">{counted(affected, "node")} affected</span>
      </div>
      <p class="prose">{message}</p>
      <p class="place">{breakable(place(file, line) + more)}</p>
      <At app={app} nodes={gap.nodes} />
      <div class="line">
        <span>{advice}</span>
        <button
          type="button"
          class="link"
          aria-label={`Copy the remedy for ${code}`}
          onClick={() => app.copyText(entries || advice)}
        >
          Copy
        </button>
      </div>
      {entries && <code>{entries}</code>}
    </div>
  );
}

/** The way from a gap or a warning to its cards. */
export function At({ app, nodes = [] }: { app: AppState; nodes?: string[] }) {
  return nodes.map((node) => (
    <p key={node} class="place">
      <Goto app={app} to={{ node, column: null }} icon />
    </p>
  ));
}

/** `what` is the selection's origin or impact. */
export function NotComplete({ app, met, what }: { app: AppState; met: Met[]; what: string }) {
  if (!met.length) return null;
  const { gaps = [] } = app.graph.slice.outline;
  const only = met.map((it) => it.doubt[1]).filter((rank) => rank >= 0);
  return (
    <div class="caution" role="status">
      <p class="strong warn">{notComplete(met.length, `its ${what}`)}</p>
      {met.slice(0, TOLD_FIRST).map(({ doubt: [way, rank, code], place }) => (
        <p key={`${rank} ${place.node}`} class="clamped">
          At <Goto app={app} to={place} />:{" "}
          {rank < 0 ? `an edge ${way} of it has no column lineage.` : (gaps[rank]?.message ?? code)}
        </p>
      ))}
      {only.length > 0 && (
        <button type="button" class="link" onClick={() => app.setPanel({ is: "gaps", only })}>
          {only.length > 1 ? `See the ${number(only.length)} gaps and their remedies` : "See the remedy"}
        </button>
      )}
    </div>
  );
}
