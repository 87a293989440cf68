/** The Details tab: all that is known of a node or a column. */
import { markName } from "../canvas/card";
import { LAYER_NAMES } from "../generated/theme";
import type { LayerOrigin } from "../generated/wire";
import { type Node, WAYS } from "../graph/graph";
import { ICONS, Icon } from "../icon";
import { kindName } from "../layout/card";
import { counted } from "../layout/text";
import type { AppState } from "../state";
import { Edges, Nodes } from "./origin";
import { breakable, Facts, Goto, List, place } from "./parts";

const LAYER_ORIGINS: Record<LayerOrigin, string> = {
  rule: "by your rule",
  input: "as the input says",
  convention: "by its name or folder",
  position: "by its place in the graph",
};

const leftOut = (cut?: number[] | null) =>
  WAYS.flatMap((way, side) => (cut?.[side] ? counted(cut[side], `${way} neighbour`) : [])).join(", ");

export function NodeDetails({ app, node }: { app: AppState; node: Node }) {
  const { detail } = node;
  const columns = detail?.columns?.filter((it) => !it.documented_only) ?? [];
  const where = place(detail?.file, detail?.line);
  return (
    <>
      {detail?.description && <p class="prose">{detail.description}</p>}
      {detail?.declared === false && !node.cut?.[0] && !app.graph.writesTo(node.id).length && (
        <p class="muted">The input mentions this, but nothing in it declares it.</p>
      )}
      <Facts
        facts={[
          ["Kind", kindName(node.kind)],
          ["Layer", LAYER_NAMES[node.layer] + (detail ? `, ${LAYER_ORIGINS[detail.layer_origin ?? "position"]}` : "")],
          ["Domain", node.domain],
          ["Owner", node.owner],
          ["Tags", node.tags?.join(", ")],
          ["Key", columns.flatMap((column) => (column.primary_key ? column.name : [])).join(", ")],
          ["Defined in", where && breakable(where)],
          ["Left out", leftOut(node.cut)],
          ...Object.entries(detail?.properties ?? {}),
        ]}
      />
      <List title="Business gaps" items={detail?.gaps ?? []}>
        {([severity, message]) => (
          <p>
            <span class={severity === "warning" ? "strong warn" : "strong muted"}>{severity}</span> {message}
          </p>
        )}
      </List>
      <List title={detail?.complete ? "Columns" : "Known columns"} items={columns}>
        {({ name, type, primary_key, tags }) => (
          <div class="line">
            <button type="button" class="link" onClick={() => app.select({ node: node.id, column: name })}>
              <span>{name}</span>
              {primary_key && <Icon d={ICONS.key} class="muted" />}
            </button>
            <span class="muted">{[...(tags ?? []), type].filter(Boolean).join(" · ")}</span>
          </div>
        )}
      </List>
      <List title="Documented, but not selected" items={detail?.columns?.filter((it) => it.documented_only) ?? []}>
        {({ name }) => (
          <button type="button" class="link muted" onClick={() => app.select({ node: node.id, column: name })}>
            {name}
          </button>
        )}
      </List>
      <Edges app={app} title="Upstream" edges={node.upstream} way="upstream" />
      <Edges app={app} title="Downstream" edges={node.downstream} way="downstream" />
      <Nodes app={app} title="Reads" nodes={node.uses.upstream} />
      <Nodes app={app} title="Writes" nodes={node.uses.downstream} />
    </>
  );
}

export function ColumnDetails({ app, node, name }: { app: AppState; node: Node; name: string }) {
  const column = app.graph.column(node.id, name);
  const links = (way: "upstream" | "downstream") => {
    const all = app.graph.linksOf(node.id, name, way);
    const ends = all.map((it) => (way === "upstream" ? [it.source, it.sourceColumn] : [it.target, it.targetColumn]));
    return [...new Map(ends.map(([id = "", far = ""]) => [`${id}\n${far}`, { node: id, column: far }])).values()];
  };
  return (
    <>
      {column?.description && <p class="prose">{column.description}</p>}
      <Facts
        facts={[
          ["Column of", <Goto key="of" app={app} to={{ node: node.id, column: null }} />],
          ["Type", column?.type],
          ["Key", column?.primary_key && "primary key"],
          ["Written as", column?.transform && markName(column.transform)],
          ["Tags", [...(column?.tags ?? []), ...(node.tags ?? [])].join(", ")],
          ["Owner", node.owner],
          ["Left out", leftOut(column?.cut)],
          ...Object.entries(column?.properties ?? {}),
        ]}
      />
      <List title="Fed by" items={links("upstream")}>
        {(to) => <Goto app={app} to={to} />}
      </List>
      <List title="Feeds" items={links("downstream")}>
        {(to) => <Goto app={app} to={to} />}
      </List>
    </>
  );
}
