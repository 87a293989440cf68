/** The Filter menu: a box to tick for each layer, domain, kind, tag and job in the graph, and colouring by tag. */
import { useMemo } from "preact/hooks";
import type { NodeKind } from "../generated/wire";
import type { Graph, Node } from "../graph/graph";
import { kindName } from "../layout/card";
import { LAYERS } from "../layout/ranks";
import { tagsOf } from "../layout/scope";
import type { AppState } from "../state";
import { FILTERS, UNFILTERED } from "../view";
import { capital, Menu } from "./menu";

type Filter = (typeof FILTERS)[number];

function choicesOf(graph: Graph): Record<Filter, string[]> {
  const nodes = [...graph.nodes.values()];
  const leftOut = graph.slice.outline.left_out ?? [];
  const all = (read: (node: Node) => string | string[], more: string[] = []) =>
    [...new Set([...nodes.flatMap(read), ...more])].filter(Boolean).sort();
  const layers = all(
    (node) => node.layer,
    leftOut.map((it) => it.layer),
  );
  return {
    layers: LAYERS.filter((layer) => layers.includes(layer)),
    domains: all(
      (node) => node.domain ?? [],
      leftOut.map((it) => it.domain),
    ),
    kinds: all((node) => node.kind),
    tags: all(tagsOf),
    jobs: all((node) => (["notebook", "procedure", "job"].includes(node.kind) ? node.id : [])),
  };
}

export function Filters({ app }: { app: AppState }) {
  const active = FILTERS.reduce((sum, name) => sum + app.view[name].length, 0);
  return (
    <Menu label={active ? `Filter ${active}` : "Filter"} set={active > 0 || app.tag !== null}>
      {(close) => <Choices app={app} active={active} close={close} />}
    </Menu>
  );
}

function Choices({ app, active, close }: { app: AppState; active: number; close(): void }) {
  const { graph, view, backend } = app;
  const choices = useMemo(() => choicesOf(graph), [graph]);
  const label = (filter: Filter, value: string) =>
    ({ layers: capital(value), kinds: kindName(value as NodeKind), jobs: graph.nodes.get(value)?.name })[
      filter as string
    ] ?? value;
  const toggle = (filter: Filter, value: string) =>
    backend.update({
      [filter]: view[filter].includes(value) ? view[filter].filter((it) => it !== value) : [...view[filter], value],
    });

  return (
    <div class="filters">
      {FILTERS.filter((filter) => choices[filter].length || view[filter].length).map((filter) => (
        <fieldset key={filter}>
          <legend>{capital(filter)}</legend>
          {[...new Set([...choices[filter], ...view[filter]])].map((value) => (
            <label key={value} title={value}>
              <input type="checkbox" checked={view[filter].includes(value)} onChange={() => toggle(filter, value)} />
              <span>{label(filter, value)}</span>
            </label>
          ))}
        </fieldset>
      ))}
      {choices.tags.length > 0 && (
        <fieldset>
          <legend>Colour by tag</legend>
          {choices.tags.map((tag) => (
            <label key={tag}>
              <input
                type="checkbox"
                checked={tag === app.tag}
                onChange={() => backend.update({ color_by: tag === app.tag ? null : tag })}
              />
              <span>{tag}</span>
            </label>
          ))}
        </fieldset>
      )}
      {active > 0 && (
        <button
          type="button"
          class="outlined"
          onClick={() => {
            backend.update(UNFILTERED);
            close();
          }}
        >
          Clear the filters
        </button>
      )}
    </div>
  );
}
