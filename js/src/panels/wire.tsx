/** The pane for an edge: what it carries, and where that was read. */
import type { Wire } from "../layout/scene";
import { counted } from "../layout/text";
import type { AppState } from "../state";
import { GapEntry } from "./gaps";
import { FormulaView } from "./origin";
import { EdgeEvidence, Filtered, Goto, List, Sheet } from "./parts";

export function WireSheet({ app, wire }: { app: AppState; wire: Wire }) {
  const { source, target, links, rowLinks, edges } = wire;
  const { gaps = [] } = app.graph.slice.outline;
  const from = (node: string, column: string | null, lead = "from") => (
    <p class="place">
      {lead} <Goto app={app} to={{ node, column }} />
    </p>
  );
  return (
    <Sheet
      over={rowLinks.length ? "Decides rows" : links.length ? "Column edge" : "Edge"}
      title={`${source.title} to ${target.title}`}
      close={() => app.setPanel(null)}
    >
      {wire.kind === "guess" && <p class="caution">A guess: several tables could supply this column.</p>}
      <List title="A name was matched by a guess" items={wire.guesses?.flatMap((rank) => gaps[rank] ?? []) ?? []}>
        {(gap) => <GapEntry app={app} gap={gap} />}
      </List>
      {wire.leftOut > 0 && (
        <p class="muted">{counted(wire.leftOut, "edge")} not listed. Open either part for its own.</p>
      )}
      <List items={links}>
        {(link) => (
          <>
            <FormulaView app={app} at={{ node: link.target, column: link.targetColumn }} written={link} />
            {from(link.source, link.sourceColumn, link.condition ? "only chosen by" : "from")}
          </>
        )}
      </List>
      <List items={rowLinks}>
        {(link) => <Goto app={app} to={{ node: link.source, column: link.column }} strong />}
      </List>
      <Filtered app={app} writes={[...new Set(rowLinks.map((link) => link.write))]} own={target.id} />
      <List items={edges}>
        {(edge) => (
          <div class="hop">
            <div class="line">
              <Goto app={app} to={{ node: edge.target.id, column: null }} strong />
              <span class="accent">{edge.relationship ? "relationship" : edge.kind.replace("_", " ")}</span>
            </div>
            {from(edge.source.id, null)}
            <EdgeEvidence app={app} edge={edge} />
            {edge.carries === "any" && <p class="place">Which columns it carries is not known.</p>}
          </div>
        )}
      </List>
      {edges.length === 1 && edges[0] && <Carried app={app} source={edges[0].source.id} target={edges[0].target.id} />}
    </Sheet>
  );
}

/** The columns that one edge between two nodes carries, and the filters of its step. */
function Carried({ app, source, target }: { app: AppState; source: string; target: string }) {
  const links = app.graph.linksOf(target, "*", "upstream").filter((link) => link.source === source);
  return (
    <>
      <List title="Columns" items={links}>
        {(link) => (
          <button type="button" class="link" onClick={() => app.select({ node: target, column: link.targetColumn })}>
            {link.sourceColumn === link.targetColumn
              ? link.targetColumn
              : `${link.targetColumn}, from ${link.sourceColumn}`}
          </button>
        )}
      </List>
      <Filtered
        app={app}
        writes={app.graph.writesTo(target).filter((write) => write.reads?.includes(source))}
        own={target}
      />
    </>
  );
}
