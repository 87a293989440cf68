/** The Origin tab: the formula at each hop, where the value starts, and what filters its rows. */
import { useEffect, useMemo, useState } from "preact/hooks";
import { markName } from "../canvas/card";
import { type Edge, farEnd, type Node, STAR, type Target, type Way, type Written } from "../graph/graph";
import { neighbours, traceColumn, traceNodes } from "../graph/trace";
import type { AppState } from "../state";
import { breakable, Continues, EdgeEvidence, Filtered, Goto, List, placeOf } from "./parts";

/** How many formulas fill the pane of a widget of the usual height. */
const IN_VIEW = 6;
/** These steps touch only the columns that they write. Any other, such as a DELETE, decides the rows of them all. */
const APART = new Set(["visual", "measure", "calculated_column", "update"]);

export function ColumnOrigin({ app, target }: { app: AppState; target: Target }) {
  const { graph } = app;
  const hops = useMemo(
    () =>
      traceColumn(graph, target, "upstream").hops.map((hop) => ({
        ...hop,
        written: graph.formulas(hop.node, hop.column ?? STAR),
      })),
    [graph, target],
  );
  const formulas = hops.flatMap((hop) => distinct(hop.written).map((written) => ({ hop, written })));
  // What lies below the pane's edge comes a frame later, since its text would double the time of a click.
  const [all, setAll] = useState(formulas.length <= IN_VIEW);
  useEffect(() => setAll(true), []);
  const fed = (hop: (typeof hops)[number]) => hop.written.some(({ formula }) => formula[2].length);
  const blindInto = (hop: Target) =>
    graph.nodes.get(hop.node)?.upstream.filter((edge) => edge.carries === "any" && edge.kind !== "defines") ?? [];
  // Only the kernel knows what writes a node that has no detail, or feeds it from beyond the outline.
  const isUnseen = (hop: (typeof hops)[number]) => {
    const node = graph.nodes.get(hop.node);
    return !hop.written.length && (!(app.complete || node?.detail) || node?.beyond?.[0]);
  };
  const cut = hops.filter((hop) => graph.isCut(hop, "upstream") || isUnseen(hop));
  const ends = hops.filter((hop) => !fed(hop) && !cut.includes(hop));
  // Where a table is fed without column lineage, the trace ends there but the value does not start there.
  const lost = ends.filter((hop) => !hop.written.length && blindInto(hop).length);
  const starts = ends.filter((hop) => !lost.includes(hop));
  // A formula is not the whole story where something else writes the same table.
  const told = new Set(lost.map((hop) => hop.node));
  const others = [...new Set(hops.flatMap((hop) => (told.has(hop.node) ? [] : blindInto(hop))))];
  const writes = hops.flatMap((hop) => hop.written.map((it) => it.write));
  const shaping = hops.flatMap((hop) => graph.writesTo(hop.node).filter((write) => !APART.has(write.kind)));
  return (
    <>
      {hops.length === 1 && starts.length === 1 && !writes.length && (
        <p class="muted">The value starts here: nothing {app.among} writes this column.</p>
      )}
      <List items={all ? formulas : formulas.slice(0, IN_VIEW)}>
        {({ hop, written }) => <FormulaView app={app} at={hop} written={written} />}
      </List>
      <div class="ends">
        {all && (
          <>
            <List title="Starts at" items={starts.filter((hop) => hop.depth)}>
              {(hop) => <Goto app={app} to={hop} />}
            </List>
            <Continues app={app} places={cut} way="upstream" />
            <List title="No column lineage before" items={lost}>
              {(hop) => (
                <>
                  <Goto app={app} to={hop} />
                  <p class="place">
                    Its table is fed by {[...new Set(blindInto(hop).map((edge) => edge.source.id))].join(", ")}.
                  </p>
                </>
              )}
            </List>
            <List title="May also come from" items={others}>
              {({ source, target }) => (
                <>
                  <Goto app={app} to={{ node: source.id, column: null }} />
                  <p class="place">It feeds {breakable(target.id)}, by columns that are not known.</p>
                </>
              )}
            </List>
            <Filtered app={app} writes={[...new Set([...writes, ...shaping])]} own={target.node} />
          </>
        )}
      </div>
    </>
  );
}

/** Two steps may write one formula, as where code chooses between a first load and a merge. */
const distinct = (all: Written[]) => [
  ...new Map(all.map((it) => [JSON.stringify([it.formula, placeOf(it), it.write.partial]), it])).values(),
];

export function FormulaView({ app, at, written }: { app: AppState; at: Target; written: Written }) {
  const [column, transform, inputs, expression, , via] = written.formula;
  // A plain copy has no formula worth a line of its own, only a place that it is copied from.
  const copied =
    (transform === "direct" || transform === "star") && inputs.length > 0 && /^[\w.*]*$/.test(expression ?? "");
  const text = expression || inputs.map(([node, name]) => `${node}.${name}`).join("\n");
  const carried = column === STAR && at.column !== STAR;
  const named = (id: string) => (id.startsWith("file:") && app.graph.nodes.get(id)?.name) || id;
  const guessed = inputs.filter((it) => it[2]).map((it) => named(it[0]));
  const sure = inputs.filter((it) => !it[2]).map((it) => named(it[0]));
  return (
    <div class="hop">
      <div class="line">
        <Goto app={app} to={at} strong />
        <span class="accent">{carried && transform === "star" ? "through *" : markName(transform)}</span>
      </div>
      {!copied && text && <code>{text}</code>}
      {guessed.length > 0 && <p class="place warn">A guess: it may come from {guessed.join(" or ")}.</p>}
      {written.write.partial && <p class="place warn">This step was understood only in part.</p>}
      <p class="place">
        {copied && sure.length > 0 && `from ${sure.join(", ")} · `}
        {breakable(placeOf(written))}
        {via.length > 0 && ` · via ${via.join(", ")}`}
      </p>
    </div>
  );
}

export function NodeOrigin({ app, node }: { app: AppState; node: Node }) {
  const above = useMemo(() => [...traceNodes(node, "upstream").keys()].slice(1), [node]);
  const goesOn = (it: Node) => it.beyond?.[0] || it.cut?.[0];
  const cut = [node, ...above].filter(goesOn).map((it) => ({ node: it.id, column: null }));
  return (
    <>
      {!above.length && !goesOn(node) && <p class="muted">Nothing {app.among} feeds this.</p>}
      <Edges app={app} title="Fed by" edges={node.upstream.filter((edge) => !edge.relationship)} way="upstream" />
      <Nodes app={app} title="Reads" nodes={node.uses.upstream} />
      <Nodes
        app={app}
        title="Starts at"
        nodes={above.filter((it) => !neighbours(it, "upstream").length && !goesOn(it))}
      />
      <Continues app={app} places={cut} way="upstream" />
      <Filtered app={app} writes={app.graph.writesTo(node.id)} own={node.id} />
    </>
  );
}

export function Nodes({ app, title, nodes }: { app: AppState; title: string; nodes: Node[] }) {
  return (
    <List title={title} items={nodes}>
      {(node) => <Goto app={app} to={{ node: node.id, column: null }} icon />}
    </List>
  );
}

export function Edges({ app, title, edges, way }: { app: AppState; title: string; edges: Edge[]; way: Way }) {
  return (
    <List title={title} items={edges}>
      {(edge) => (
        <div class="hop">
          <div class="line">
            <Goto app={app} to={{ node: farEnd(edge, way).id, column: null }} icon />
            <span class="muted">{edge.relationship ? "relationship" : edge.kind.replace("_", " ")}</span>
          </div>
          <EdgeEvidence app={app} edge={edge} />
        </div>
      )}
    </List>
  );
}
