/** The picture: lanes behind, cards or bars in front, under a camera, for pointer and keyboard. */
import { useMemo, useRef, useState } from "preact/hooks";
import type { Way } from "../graph/graph";
import { useSize } from "../host";
import { ICONS, IconButton } from "../icon";
import { layoutOf } from "../layout/grid";
import type { Box, Layout, Placed } from "../layout/layout";
import { PAGE } from "../layout/map";
import { type Bar, flowOf } from "../layout/sankey";
import { number } from "../layout/text";
import type { AppState } from "../state";
import { useCamera } from "./camera";
import { describe, describeRow } from "./card";
import { actionPart, type Cursor, columnPart, type Stop, stepped, stopAt } from "./cursor";
import { Diagram, OwnWires } from "./diagram";
import { Empty } from "./empty";
import { useFraming, useWindow } from "./following";
import { Footer } from "./footer";
import {
  areNames,
  around,
  type Camera,
  contains,
  FAR,
  framed,
  nameSize,
  revealing,
  seenBy,
  withLoops,
  ZOOM,
} from "./framing";
import { LaneNames, Lanes } from "./lanes";
import { Minimap, useSpot } from "./minimap";
import { Sankey } from "./sankey";
import { Trail } from "./trail";

const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function Canvas({ app, ownsWheel }: { app: AppState; ownsWheel: boolean }) {
  const { scene, view, tint } = app;
  const viewport = useRef<HTMLDivElement>(null);
  const size = useSize(viewport);
  const lens = useCamera(viewport, size, ownsWheel);
  const { camera } = lens;
  const flow = useMemo(() => (view.view === "sankey" ? flowOf(scene, size) : null), [scene, size, view.view]);
  const graphLayout = useMemo(() => (view.view === "graph" ? layoutOf(scene) : null), [scene, view.view]);
  const layout = (flow ?? graphLayout) as Layout;
  const ready = useFraming(app, layout, size, lens);
  const [cursor, setCursor] = useState<Cursor | null>(null);
  const stop = useMemo(() => stopAt(layout.cards, cursor), [layout, cursor]);

  const [hovered, setHovered] = useState<string | null>(null);
  const pointed = scene.isMap && !scene.lit ? layout.cards.find((it) => it.card.id === hovered)?.card : undefined;

  const seen = seenBy(camera, size);
  const [window, picked] = [useWindow(layout, size, lens), app.wire?.id];
  const names = useMemo(() => areNames(layout.cards), [layout]) || camera.k < FAR ? nameSize(camera.k) : 0;
  const picture = useMemo(
    () => (flow ? <Sankey {...{ flow, tint, picked }} /> : <Diagram {...{ layout, window, names, tint, picked }} />),
    [flow, layout, window, names, tint, picked],
  );
  const whole = useMemo(() => around([...withLoops(layout), ...(layout.frame ? [layout.frame] : [])]), [layout]);
  const spot = useSpot(layout, camera, size, lens.touched.current);
  function moveByMap(to: Camera): void {
    lens.touched.current = true;
    lens.move(to);
  }
  const minimap = ready && layout.cards.length > 1 && !contains(seen, whole) && (
    <Minimap {...{ layout, camera, size, spot }} move={moveByMap} />
  );

  function fit(): void {
    lens.touched.current = true;
    const selected = layout.cards.find((it) => it.card.state === "selected");
    const all = framed(whole, size, ZOOM[0]);
    lens.move(selected ? revealing(all, selected, size) : all);
  }

  function press(placed: Placed, part: string, focus = false): void {
    lens.touched.current = true;
    const { of: card = placed.card, columnName = null } = placed as Partial<Bar>;
    setHovered(null);
    const [verb, way] = part.split(" ");
    const action = card.actions.find((_, index) => actionPart(index) === part);
    const column = card.rows.find((row) => columnPart(row.name) === part)?.name ?? columnName;
    if (verb === "show" || verb === "hide") app.fold(card, way as Way, verb === "show");
    else if (action?.opens ?? card.opens) app.unfold(action?.opens ?? card.opens ?? [], card);
    else if (action) app.act(card, action.does);
    else if (part === "gaps") app.setPanel({ is: "gaps", only: card.gaps, of: card.title });
    else if (card.id === scene.opened?.part.id) app.showOf(card.id, scene.opened.count + PAGE);
    else if (card.group?.part) app.openPart(card.group.part);
    else if (card.group) app.act(card, card.group.shown ? "collapse" : "more");
    else if (focus) app.focus({ node: card.id, column });
    else app.select({ node: card.id, column }, card);
  }

  function onClick(event: MouseEvent): void {
    const read = (name: string) => (event.target as Element).closest(`[data-${name}]`)?.getAttribute(`data-${name}`);
    const [job, wire, part] = [read("job"), read("wire"), read("part") ?? ""];
    const placed = layout.cards.find((it) => it.card.id === read("card"));
    const run = scene.wires.find((it) => it.id === read("label"));
    viewport.current?.focus({ preventScroll: true });
    if (event.detail > 1) return;
    if (placed) {
      setCursor({ card: placed.card.id, part });
      press(placed, part);
    } else if (job) app.select({ node: job, column: null });
    else if (part === "frame") app.openPart(scene.opened?.part.trail.at(-2));
    else if (run?.label?.opens.length) {
      lens.touched.current = true;
      app.unfold(run.label.opens, run.label.at === "source" ? run.target : run.source);
    } else if (wire) app.setPanel({ is: "wire", id: wire });
    else if (app.panel?.is === "wire") app.setPanel(null);
    else {
      lens.touched.current = true;
      app.select(null);
    }
  }

  function onPointerMove({ target, buttons }: PointerEvent): void {
    if (!buttons) setHovered((target as Element).closest("[data-card]")?.getAttribute("data-card") ?? null);
  }

  function moveCursor(to: Stop | undefined): void {
    if (!to) return;
    lens.touched.current = true;
    setCursor(to);
    setHovered(to.card);
    lens.move(revealing(lens.now(), to, size));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const [dx, dy] = ARROWS[event.key] ?? [];
    const side = "[]".indexOf(event.key);
    if (dx !== undefined && dy !== undefined) {
      if (event.shiftKey) lens.move({ k: camera.k, x: camera.x - dx * 80, y: camera.y - dy * 80 });
      else moveCursor(stop ? stepped(layout.cards, stop, dx, dy) : firstStop(app, layout, seen));
    } else if (event.key === "+" || event.key === "=") lens.zoomBy(1.25);
    else if (event.key === "-") lens.zoomBy(0.8);
    else if (event.key === "0") fit();
    else if (stop && (event.key === "Enter" || event.key === " " || event.key === "f"))
      press(stop.placed, stop.part, event.key === "f");
    else if (event.key === "g" && stop?.placed.card.gapCount) press(stop.placed, "gaps");
    else if (stop?.placed.card.node && !stop.placed.card.bare && side >= 0) {
      press(stop.placed, `${stop.placed.card.hidden[side] ? "show" : "hide"} ${side ? "downstream" : "upstream"}`);
    } else return;
    event.preventDefault();
  }

  const undrawn = flow?.undrawn ? `; ${number(flow.undrawn)} within one column of bars not drawn` : "";
  return (
    <div class="canvas">
      <Trail app={app} />
      <div class="stage">
        <div
          ref={viewport}
          class="viewport"
          role="application"
          aria-label="Lineage diagram. Arrow keys move, Enter selects, question mark lists the keys."
          // biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes the keyboard as a whole
          tabIndex={0}
          onClick={onClick}
          onKeyDown={onKeyDown}
          onPointerMove={scene.isMap ? onPointerMove : undefined}
          onPointerLeave={() => setHovered(null)}
        >
          {ready && (
            <>
              <Lanes layout={layout} camera={camera} size={size} />
              <svg
                class="world"
                role="presentation"
                style={{ transform: `translate(${Math.round(camera.x)}px, ${Math.round(camera.y)}px)` }}
              >
                <g transform={`scale(${camera.k})`} class={pointed && !flow ? "pointed" : undefined}>
                  {picture}
                  {pointed && <OwnWires layout={layout} card={pointed} />}
                  {stop && (
                    <rect class="cursor" x={stop.x + 2} y={stop.y} width={stop.width - 4} height={stop.height} rx={6} />
                  )}
                </g>
              </svg>
              <LaneNames layout={layout} camera={camera} size={size} />
            </>
          )}
        </div>
        <p class="spoken" aria-live="polite">
          {stop && spoken(stop)}
        </p>
        {spot !== "strip" && minimap}
        {!layout.cards.length && <Empty app={app} />}
      </div>
      <Footer app={app} note={flow ? `Band width: number of edges${undrawn}` : ""}>
        {spot === "strip" && minimap}
        <IconButton d={ICONS.minus} label="Zoom out" onClick={() => lens.zoomBy(0.8)} />
        <button type="button" class="zoom" title="Zoom to 100%" onClick={() => lens.zoomBy(1 / camera.k)}>
          {Math.max(1, Math.round(camera.k * 100))}%
        </button>
        <IconButton d={ICONS.plus} label="Zoom in" onClick={() => lens.zoomBy(1.25)} />
        <button type="button" onClick={fit}>
          Fit
        </button>
      </Footer>
    </div>
  );
}

function firstStop(app: AppState, layout: Layout, seen: Box): Stop | undefined {
  const { cards } = layout;
  const placed =
    cards.find((it) => it.card.state === "selected") ??
    cards.find((it) => contains(layout.frame ?? seen, it)) ??
    cards[0];
  return stopAt(cards, { card: placed?.card.id ?? "", part: columnPart(app.selected?.column ?? "") });
}

function spoken({ placed, part }: Stop): string {
  const { card, columnName } = placed as Placed & Partial<Bar>;
  const row = card.rows.find((it) => columnPart(it.name) === part);
  const action = card.actions.find((_, index) => actionPart(index) === part);
  if (row) return `${describeRow(row)}, column of ${card.title}${row.state === "plain" ? "" : ", on the path"}`;
  return action
    ? `${action.label}, button of ${card.title}`
    : `${columnName ? `${columnName} of ` : ""}${describe(card)}`;
}
