/** The Impact tab: what a change to the selection reaches, and what would fail without it. */
import type { Idle } from "../generated/wire";
import { append, type Target } from "../graph/graph";
import type { Affected } from "../graph/impact";
import { counted } from "../layout/text";
import type { AppState } from "../state";
import { breakable, Continues, Goto, List } from "./parts";

export function Impact(props: { app: AppState; affected: Affected[]; idle: Idle[]; cut: Target[] }) {
  const { app, affected, idle, cut } = props;
  const reached = [...affected.map((it) => it.node), ...idle.flatMap(([, , failing]) => failing)];
  const owners = [...new Set(reached.flatMap((id) => app.graph.nodes.get(id)?.owner ?? []))];
  const nodeOf = (it: Affected) => app.graph.nodes.get(it.node);
  // A project may have dozens of one-off queries, and they matter least.
  const isQuery = (it: Affected) => Number(nodeOf(it)?.kind === "query");
  const ordered = [...affected].sort((a, b) => +a.ambiguous - +b.ambiguous || isQuery(a) - isQuery(b));
  /** Values before rows, certain before possible, and then by Python's rank. */
  const order = (it: Affected) => (it.effect === "rows" ? 100 : 0) + (it.ambiguous ? 10 : 0) + (nodeOf(it)?.final ?? 0);
  const finals = affected.filter((it) => typeof nodeOf(it)?.final === "number").sort((a, b) => order(a) - order(b));
  const hits = new Map<string, Affected[]>();
  // Where nothing else is hit, the lists below say the same.
  for (const it of finals.length < affected.length ? finals : []) append(hits, it.node, it);
  const list = (title: string, keep: (it: Affected) => boolean) => (
    <List title={title} items={ordered.filter(keep)} first={10}>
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
      <List title="Reports, models and final tables" items={[...hits]} first={10}>
        {([node, [worst, ...others]]) => {
          const columns = [worst, ...others].filter((it) => it?.column).length;
          const what = worst?.effect === "rows" ? "rows" : columns ? counted(columns, "column") : "values";
          const owner = app.graph.nodes.get(node)?.owner;
          return (
            <>
              <div class="line">
                <Goto app={app} to={{ node, column: null }} icon />
                <span class="muted">{worst?.ambiguous ? `possibly ${what}` : what}</span>
              </div>
              {owner && <p class="place">Owner: {owner}</p>}
            </>
          );
        }}
      </List>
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
