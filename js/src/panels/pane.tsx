/** The pane: the selection under its four tabs, or an edge, or one of the panels. */
import { useMemo, useState } from "preact/hooks";
import { KIND_ICONS } from "../generated/theme";
import { gapsAt, gapsOfTrace } from "../graph/gaps";
import { type Node, nameOf, type Target } from "../graph/graph";
import { idleUsesOf, impactOf } from "../graph/impact";
import { Icon } from "../icon";
import { kindName, qualifier } from "../layout/card";
import { number } from "../layout/text";
import type { AppState } from "../state";
import { Code } from "./code";
import { ColumnDetails, NodeDetails } from "./details";
import { Gaps, NotComplete } from "./gaps";
import { Impact } from "./impact";
import { Keys } from "./keys";
import { arrowAmong } from "./menu";
import { ColumnOrigin, NodeOrigin } from "./origin";
import { breakable, Sheet } from "./parts";
import { Sources, Warnings } from "./sources";
import { WireSheet } from "./wire";

const TABS = ["Origin", "Impact", "Code", "Details"] as const;
type Tab = (typeof TABS)[number];

export function Pane({ app, leads }: { app: AppState; leads?: boolean }) {
  const { panel, selected, wire } = app;
  const story = leads && app.view.direction === "downstream" ? "Impact" : "Origin";
  const [tabs, setTabs] = useState<Record<string, Tab>>({ column: story, node: leads ? story : "Details" });
  if (panel?.is === "sources") return <Sources app={app} />;
  if (panel?.is === "warnings") return <Warnings app={app} />;
  if (panel?.is === "gaps") return <Gaps app={app} only={panel.only} />;
  if (panel?.is === "keys") return <Keys app={app} />;
  if (wire) return <WireSheet app={app} wire={wire} />;
  const node = selected && app.graph.nodes.get(selected.node);
  if (!node) return null;
  const kind = selected.column === null ? "node" : "column";
  return (
    <Selection
      app={app}
      node={node}
      target={selected}
      tab={tabs[kind]}
      setTab={(tab) => setTabs({ ...tabs, [kind]: tab })}
    />
  );
}

function Selection(props: { app: AppState; node: Node; target: Target; tab?: Tab; setTab(tab: Tab): void }) {
  const { app, node, target, tab, setTab } = props;
  const { column } = target;
  const affected = useMemo(() => impactOf(app.graph, target), [app.graph, target]);
  const idle = useMemo(() => idleUsesOf(app.graph, target, affected), [affected]);
  const failing = idle.flatMap(([, , nodes, evidence]) => (nodes.length ? nodes : evidence));
  const places = new Set([...affected.map(nameOf), ...failing]).size;
  const cut = [...new Map([target, ...affected].map((it) => [nameOf(it), it])).values()].filter(
    (it) => app.graph.isCut(it, "downstream") || app.graph.nodes.get(it.node)?.beyond?.[1],
  );
  const above = useMemo(() => gapsOfTrace(app.graph, target, "upstream"), [app.graph, target]);
  const below = useMemo(() => gapsAt(app.graph, [target, ...affected], "downstream"), [affected]);
  const { coverage, warning_count: warnings } = app.graph.slice.outline;
  const name = nameOf(target);
  const focused = app.view.focus === name;
  const tabs = (
    <div class="tabs" role="tablist" onKeyDown={(event) => arrowAmong(event, ["ArrowLeft", "ArrowRight"])?.click()}>
      {TABS.map((it) => (
        <button
          key={it}
          type="button"
          role="tab"
          aria-selected={it === tab}
          tabIndex={it === tab ? 0 : -1}
          onClick={() => setTab(it)}
        >
          {it}
          {it === "Impact" && (
            <small>{number(places) + (app.complete && !cut.length && !below.length ? "" : "+")}</small>
          )}
        </button>
      ))}
    </div>
  );
  const buttons = (
    <>
      <button type="button" class="outlined" onClick={() => app.focus(focused ? null : target)}>
        {focused ? "Clear focus" : "Focus here"}
      </button>
      {!app.backend.isReport && (
        <button type="button" class="outlined" onClick={app.copyAsPython}>
          Copy as Python
        </button>
      )}
    </>
  );
  const status = node.detail?.properties?.status;
  const over = (
    <span class={node.layer}>
      <Icon d={KIND_ICONS[node.kind]} class="kind" />
      {breakable(column === null ? qualifier(node) : node.id)}
      {status && (
        <span class={`verdict ${status === "certified" ? "fresh" : status === "deprecated" ? "stale" : ""}`}>
          {status}
        </span>
      )}
    </span>
  );
  const type =
    column === null
      ? qualifier(node) !== kindName(node.kind) && kindName(node.kind)
      : app.graph.column(node.id, column)?.type;
  return (
    <Sheet
      over={over}
      title={column ?? node.name}
      beside={type || null}
      close={() => app.setPanel({ is: "closed" })}
      tabs={tabs}
      buttons={buttons}
    >
      {tab !== "Impact" && tab !== "Code" && <NotComplete app={app} met={above} what="origin" />}
      {(tab === "Impact" || (tab === "Details" && !above.length)) && (
        <NotComplete app={app} met={below} what="impact" />
      )}
      {column !== null && app.graph.column(node.id, column)?.documented_only && (
        <p class="caution">Documented, but not selected: the table does not have this column.</p>
      )}
      {!coverage && Boolean(warnings) && (
        <p class="caution">This may not be complete: the loaded files have warnings, and only Python can place them.</p>
      )}
      {!app.complete && (
        <p class="caution" role="status">
          {app.waiting
            ? "Waiting for the kernel. Until it answers, this may not be all. If it was restarted, run the cell again."
            : app.backend.isGone?.()
              ? "This may not be all, and the kernel no longer has this diagram. Run the cell again."
              : `This may not be all: the picture holds only part of the graph. lineage.${tab === "Impact" ? "impact" : "trace"}(${JSON.stringify(name)}) lists everything.`}
        </p>
      )}
      {tab === "Origin" &&
        (column === null ? (
          <NodeOrigin key={name} app={app} node={node} />
        ) : (
          <ColumnOrigin key={name} app={app} target={target} />
        ))}
      {tab === "Impact" && <Impact key={name} app={app} affected={affected} idle={idle} cut={cut} />}
      {tab === "Code" && <Code key={name} app={app} target={target} />}
      {tab === "Details" &&
        (column === null ? (
          <NodeDetails key={name} app={app} node={node} />
        ) : (
          <ColumnDetails app={app} node={node} name={column} />
        ))}
    </Sheet>
  );
}
