/** The Impact tab: what a change to the selection reaches, and what would fail without it. */
import type { Idle } from "../generated/wire";
import type { Target } from "../graph/graph";
import type { Affected } from "../graph/impact";
import type { AppState } from "../state";
import { breakable, Continues, Goto, List } from "./parts";

export function Impact(props: { app: AppState; affected: Affected[]; idle: Idle[]; cut: Target[] }) {
  const { app, affected, idle, cut } = props;
  const reached = [...affected.map((it) => it.node), ...idle.flatMap(([, , failing]) => failing)];
  const owners = [...new Set(reached.flatMap((id) => app.graph.nodes.get(id)?.owner ?? []))];
  // A project may have dozens of one-off queries, and they matter least.
  const isQuery = (it: Affected) => Number(app.graph.nodes.get(it.node)?.kind === "query");
  const ordered = [...affected].sort((a, b) => isQuery(a) - isQuery(b));
  const list = (title: string, keep: (it: Affected) => boolean) => (
    <List title={title} items={ordered.filter(keep)}>
      {(it) => (
        <div class="line">
          <Goto app={app} to={it} icon />
          {it.ambiguous && (
            <span class="muted" title="The way here has a guess, or an edge whose columns are unknown">
              possibly
            </span>
          )}
        </div>
      )}
    </List>
  );
  return (
    <>
      {!affected.length && !idle.length && !cut.length && app.complete && (
        <p class="muted">Nothing {app.among} depends on this.</p>
      )}
      {list("Values change in", (it) => it.effect === "value" && it.column !== null)}
      {list("Depends on it", (it) => it.effect === "value" && it.column === null)}
      {list("Rows change in", (it) => it.effect === "rows")}
      <List title="Fails if dropped or renamed" items={idle}>
        {([node, column, failing, evidence]) => (
          <>
            {failing.map((id) => (
              <Goto key={id} app={app} to={{ node: id, column: null }} icon />
            ))}
            <p class="place">
              Names {breakable(`${node}.${column}`)} to no effect · {breakable(evidence)}
            </p>
          </>
        )}
      </List>
      <Continues app={app} places={cut} way="downstream" />
      <List title="Owners to tell" items={owners}>
        {(owner) => owner}
      </List>
    </>
  );
}
