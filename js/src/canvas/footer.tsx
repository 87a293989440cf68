/** The strip under the picture: how much it shows, a key to its marks, and the zoom. */
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { TRANSFORM_ICONS } from "../generated/theme";
import type { Transform } from "../generated/wire";
import { ICONS, Icon, IconButton } from "../icon";
import { markIcon } from "../layout/card";
import { isLabel } from "../layout/scope";
import { counted, number } from "../layout/text";
import type { AppState } from "../state";
import { markName } from "./card";
import { FoldNote } from "./fold-note";

const MARKS = [...(Object.keys(TRANSFORM_ICONS) as Transform[]), "rows" as const];

export function Footer({ app, note, children }: { app: AppState; note: string; children: ComponentChildren }) {
  const { graph, scene, view, tint } = app;
  const { labels, noun } = useMemo(() => {
    const nodes = [...graph.nodes.values()];
    const tables = nodes.every((node) => node.kind === "table" || node.kind === "view" || isLabel(node));
    return { labels: nodes.filter(isLabel).length, noun: tables ? "table" : "node" };
  }, [graph]);
  const total = graph.total - labels + scene.cards.filter(({ node }) => node && isLabel(node)).length;
  const parts = scene.isMap && !scene.opened ? scene.cards.filter((card) => card.group).length : 0;
  const size = `${scene.count < total ? `${number(scene.count)} of ` : ""}${counted(total, noun)}${parts ? ` in ${counted(parts, "part")}` : ""}`;
  const rows = useMemo(() => (view.view === "graph" ? scene.cards.flatMap((card) => card.rows) : []), [scene, view]);
  const marks = useMemo(() => MARKS.filter((mark) => rows.some((row) => row.mark === mark)), [rows]);
  const notice = app.backend.notice?.(graph);
  const { coverage, gap_count: gaps = 0 } = graph.slice.outline;
  const isOpen = app.panel?.is === "gaps";
  return (
    <>
      {notice && <p class="notice">{notice}</p>}
      <div class="footer">
        {scene.folded ? <FoldNote app={app} /> : <span class="size">{size}</span>}
        {view.focus !== null && (
          <button type="button" class="link" onClick={() => app.focus(null)}>
            Show all
          </button>
        )}
        {coverage && (
          <button
            type="button"
            class={`coverage ${gaps ? "warn" : "muted"}`}
            title="Gaps"
            aria-pressed={isOpen}
            onClick={() => app.setPanel(isOpen ? null : { is: "gaps" })}
          >
            {gaps > 0 && <Icon d={ICONS.warning} />}
            {coverage}
          </button>
        )}
        <span class="legend">
          {app.waiting && (
            <span class="waiting" role="status">
              Waiting for the kernel
            </span>
          )}
          {parts > 0 && !note && <span>Open a part, or search</span>}
          {note && <span>{note}</span>}
          {tint && (
            <span class="tinted">
              <Icon d={ICONS.tag} />
              holds {tint.tag}
            </span>
          )}
          {marks.map((mark) => (
            <span key={mark}>
              <Icon d={markIcon(mark)} />
              {markName(mark)}
            </span>
          ))}
          {rows.some((row) => row.key) && (
            <span>
              <Icon d={ICONS.key} />
              key
            </span>
          )}
        </span>
        <IconButton d={ICONS.keys} label="Keys and marks" onClick={() => app.setPanel({ is: "keys" })} />
        {children}
      </div>
    </>
  );
}
