/** The Origin tab: where the value starts, the formula at each hop, and what filters its rows. */
import { useEffect, useMemo, useState } from "preact/hooks";
import { markName } from "../canvas/card";
import { type Edge, farEnd, keyOf, type Node, STAR, type Target, type Way, type Written } from "../graph/graph";
import { type Chapter, storyOf, type Told } from "../graph/story";
import { neighbours, traceColumn, traceNodes } from "../graph/trace";
import { copiesName } from "../layout/folded";
import { counted, number } from "../layout/text";
import type { AppState } from "../state";
import { breakable, Continues, EdgeEvidence, Filtered, Fold, Goto, List, placeOf } from "./parts";

/** How many formulas fill the pane of a widget of the usual height. */
const IN_VIEW = 5;
/** These steps touch only the columns that they write. Any other, such as a DELETE, decides the rows of them all. */
const APART = new Set(["visual", "measure", "calculated_column", "update"]);

export function ColumnOrigin({ app, target }: { app: AppState; target: Target }) {
  const { graph } = app;
  const [hops, values, chapters] = useMemo(
    () => [
      traceColumn(graph, target, "upstream").hops.map((hop) => ({
        ...hop,
        written: graph.formulas(hop.node, hop.column ?? STAR),
      })),
      new Set(
        traceColumn(graph, target, "upstream", null, (link) => !link.condition).hops.map((hop) =>
          keyOf(hop.node, hop.column),
        ),
      ),
      storyOf(graph, target),
    ],
    [graph, target],
  );
  // What lies below the pane's edge comes a frame later, since its text would double the time of a click.
  const [all, setAll] = useState(chapters.length <= IN_VIEW);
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
  const writes = chapters.flatMap((it) => it.told).flatMap((it) => it.written.map(({ write }) => write));
  const shaping = writes.flatMap(({ node }) => graph.writesTo(node).filter((write) => !APART.has(write.kind)));
  const isValue = (hop: Target) => values.has(keyOf(hop.node, hop.column));
  // Sources come before constants.
  const found = starts.filter((hop) => hop.depth).sort((a, b) => a.written.length - b.written.length);
  const [sources, tested] = [found.filter(isValue), found.filter((hop) => !isValue(hop))];
  const listed = (items: typeof hops, title?: string) => (
    <List title={title} items={items} first={6}>
      {(hop) => (
        <div class="line">
          <Goto app={app} to={hop} />
          {hop.written.length > 0 && <span class="muted">{markName(hop.written[0]?.formula[1] ?? "constant")}</span>}
        </div>
      )}
    </List>
  );
  return (
    <>
      {hops.length === 1 && starts.length === 1 && !writes.length && (
        <p class="muted">The value starts here: nothing {app.among} writes this column.</p>
      )}
      {found.length > 0 && (
        <div class="starts">
          {sources.length ? listed(sources, "Starts at") : listed(tested, "Decided by")}
          {sources.length > 0 && tested.length > 0 && (
            <Fold title={`${counted(tested.length, "more column")}, only in conditions`}>{() => listed(tested)}</Fold>
          )}
        </div>
      )}
      <List items={all ? chapters : chapters.slice(0, IN_VIEW)}>{(it) => <ChapterView app={app} chapter={it} />}</List>
      <div class="ends">
        {all && (
          <>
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

function ChapterView({ app, chapter: { told, pile, copies } }: { app: AppState; chapter: Chapter }) {
  const view = ({ at, written: [first, ...same] }: Told) =>
    first && <FormulaView app={app} at={at} written={first} same={same} />;
  const each = () => <List items={told}>{view}</List>;
  if (copies) return <Fold title={`through ${copiesName(copies)}`}>{each}</Fold>;
  return (
    <>
      {(!pile || pile.alike) && told[0] && view(told[0])}
      {pile && (
        <Fold title={`${pile.alike ? "the same in " : ""}${number(pile.nodes.length)} ${pile.noun}`}>{each}</Fold>
      )}
    </>
  );
}

/** `same` are other steps with this very formula, as the visuals of a report that show one field. */
export function FormulaView(props: { app: AppState; at: Target; written: Written; same?: Written[] }) {
  const { app, at, written, same = [] } = props;
  const elsewhere = [...new Set(same.map(placeOf))].filter((it) => it !== placeOf(written));
  const [column, transform, inputs, expression, , via] = written.formula;
  // A plain copy has no formula worth a line of its own, only a place that it is copied from.
  const copied =
    (transform === "direct" || transform === "star") && inputs.length > 0 && /^[\w.*]*$/.test(expression ?? "");
  const text = expression || inputs.map(([node, name]) => `${node}.${name}`).join("\n");
  const carried = column === STAR && at.column !== STAR;
  const named = (id: string) => (id.startsWith("file:") && app.graph.nodes.get(id)?.name) || id;
  const guessed = inputs.filter((it) => it[2]).map((it) => named(it[0]));
  const { guesses, slice } = app.graph;
  const byName = inputs.flatMap(
    ([node]) => slice.outline.gaps?.[guesses.get(`${node}\t${at.node}`) ?? -1]?.message ?? [],
  );
  const sure = inputs.filter((it) => !it[2]).map((it) => named(it[0]));
  return (
    <div class="hop">
      <div class="line">
        <Goto app={app} to={at} strong />
        <span class="accent">{carried && transform === "star" ? "through *" : markName(transform)}</span>
      </div>
      {!copied && text && <code>{text}</code>}
      {guessed.length > 0 && <p class="place warn">A guess: it may come from {guessed.join(" or ")}.</p>}
      {[...new Set(byName)].map((text) => (
        <p key={text} class="place warn">
          {text}
        </p>
      ))}
      {written.write.partial && <p class="place warn">This step was understood only in part.</p>}
      <p class="place">
        {copied && sure.length > 0 && `from ${sure.join(", ")} · `}
        {breakable(placeOf(written))}
        {via.length > 0 && ` · via ${via.join(", ")}`}
      </p>
      {elsewhere.length > 0 && (
        <Fold
          title={`and in ${counted(elsewhere.length, written.write.kind === "visual" ? "more visual" : "more place")}`}
        >
          {() => <List items={elsewhere}>{(text) => <p class="place">{breakable(text)}</p>}</List>}
        </Fold>
      )}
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
