/** The whole picture as an SVG file: drawn off screen by the app's own components, with its styles made attributes. */
import { render } from "preact";
import { Glyph, markName } from "../canvas/card";
import { Diagram } from "../canvas/diagram";
import { Sankey } from "../canvas/sankey";
import { COLOURS, FONT, LAYER_NAMES } from "../generated/theme";
import type { View } from "../generated/wire";
import { caveatOf } from "../graph/gaps";
import { type Graph, nameOf } from "../graph/graph";
import { markIcon } from "../layout/card";
import { layoutOf } from "../layout/grid";
import { flowOf } from "../layout/sankey";
import type { Scene } from "../layout/scene";
import { counted, number, shortened, textWidth } from "../layout/text";
import { STYLE } from "../mount";

export interface Picture {
  text: string;
  width: number;
  height: number;
}

const TOP = 52;
const BOTTOM = 24;
const FOOT = 32;
const EVERYWHERE = { x: -1e8, y: -1e8, width: 2e8, height: 2e8 };
const SHAPE = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-opacity",
  "stroke-width",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
];
const TEXT = ["fill", "fill-opacity", "font-size", "font-weight", "text-anchor"];
const DEFAULTS = /^((fill-|stroke-)?opacity 1|stroke(-dasharray)? none|stroke-width 1|.* (butt|miter|start|400))$/;
/** XML has no way to write these. */
const UNWRITABLE = /[^\n -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

export function svgOf({
  graph,
  view,
  scene,
  dark,
}: {
  graph: Graph;
  view: View;
  scene: Scene;
  dark: boolean;
}): Picture {
  const host = document.body.appendChild(document.createElement("div"));
  host.style.cssText = "position:fixed;top:0;width:0;height:0;overflow:hidden;visibility:hidden";
  const root = host.attachShadow({ mode: "open" });
  try {
    render(
      <div class={dark ? "app dark" : "app"}>
        <style>{STYLE}</style>
        <Sheet scene={scene} sankey={view.view === "sankey"} dark={dark} first={caveatOf(graph, view)} />
      </div>,
      root,
    );
    const svg = root.querySelector("svg") as SVGSVGElement;
    const text = new XMLSerializer().serializeToString(flattened(svg)).replace(UNWRITABLE, " ");
    return { text, width: svg.viewBox.baseVal.width, height: svg.viewBox.baseVal.height };
  } finally {
    render(null, root);
    host.remove();
  }
}

function Sheet({ scene, sankey, dark, first }: { scene: Scene; sankey: boolean; dark: boolean; first: string }) {
  const colour = (name: keyof typeof COLOURS) => COLOURS[name][dark ? 1 : 0];
  const flow = sankey ? flowOf(scene) : null;
  const layout = flow ?? layoutOf(scene);
  const undrawn = flow?.undrawn ? `; ${counted(flow.undrawn, "edge")} within a column not drawn` : "";
  const size = counted(scene.count, "node") + undrawn;
  const caption = `Lineage of ${scene.lit ? `${shortened(nameOf(scene.lit.start), 420, 12)}: ` : ""}${size}`;
  const marks = new Set(flow ? [] : scene.cards.flatMap((card) => card.rows.flatMap((row) => row.mark ?? [])));
  let end = textWidth(caption, 12) + 38;
  const legend = [...marks].map((mark) => {
    const x = end;
    end += textWidth(markName(mark), 12) + 31;
    return { mark, x };
  });
  const [width, floor] = [
    Math.ceil(Math.max(layout.width, end, textWidth(first, 13, true) + 28)),
    Math.ceil(TOP + layout.height + BOTTOM),
  ];
  const top = first ? -FOOT : 0;
  const height = floor + FOOT - top;
  return (
    <svg
      class="world"
      width={width}
      height={height}
      viewBox={`0 ${top} ${width} ${height}`}
      role="img"
      font-family={FONT}
    >
      <title>{caption}</title>
      <rect y={top} width={width} height={height} fill={colour("page")} />
      {first && (
        <g>
          <rect y={top} width={width} height={FOOT} fill={colour("warn")} fill-opacity={0.12} />
          <text x={14} y={top + 21} font-weight={600} style={{ fill: colour("warn") }}>
            {first}
          </text>
        </g>
      )}
      {layout.lanes.map((lane, index) => (
        <g key={lane.layer}>
          <rect
            x={lane.x}
            width={index === layout.lanes.length - 1 ? width - lane.x : lane.width}
            height={floor}
            fill={colour(lane.layer)}
            fill-opacity={0.045}
          />
          <circle cx={lane.inner + 4.5} cy={21} r={4.5} fill={colour(lane.layer)} />
          <text x={lane.inner + 16} y={25.5} font-weight={600}>
            {LAYER_NAMES[lane.layer]}
          </text>
          <text x={lane.inner + 23 + textWidth(LAYER_NAMES[lane.layer], 13, true)} y={25.5} class="subtitle">
            {number(lane.count)}
          </text>
        </g>
      ))}
      <g transform={`translate(0 ${TOP})`}>
        {flow ? <Sankey flow={flow} tint={null} /> : <Diagram layout={layout} window={EVERYWHERE} tint={null} />}
      </g>
      <path d={`M0 ${floor + 0.5}h${width}`} stroke={colour("rule")} />
      <text x={14} y={floor + 21} font-size={12}>
        {caption}
      </text>
      {legend.map(({ mark, x }) => (
        <g key={mark} class="quiet">
          <Glyph d={markIcon(mark)} x={x} y={floor + 9} />
          <text x={x + 19} y={floor + 21} font-size={12}>
            {markName(mark)}
          </text>
        </g>
      ))}
    </svg>
  );
}

/** A copy that needs no style sheet, and holds nothing that shows only under the pointer. */
function flattened(svg: SVGSVGElement): Node {
  const copy = svg.cloneNode(true) as SVGSVGElement;
  const copies = copy.querySelectorAll("*");
  copy.removeAttribute("class");
  svg.querySelectorAll("*").forEach((element, index) => {
    const own = copies[index] as Element;
    if (element.tagName === "title") return;
    const style = getComputedStyle(element);
    const names = element.tagName === "g" ? [] : element.tagName === "text" ? TEXT : SHAPE;
    for (const name of own.getAttributeNames()) {
      if (/^(class|style|role|aria-|data-)/.test(name)) own.removeAttribute(name);
    }
    for (const name of [...names, "opacity"]) {
      const value = plain(style.getPropertyValue(name));
      if (!DEFAULTS.test(`${name} ${value}`)) own.setAttribute(name, value);
    }
    if (style.display === "none" || (own.getAttribute("fill") === "none" && !own.hasAttribute("stroke"))) own.remove();
  });
  return copy;
}

/** A computed value as SVG 1.1 writes it. */
function plain(value: string): string {
  if (value === "rgba(0, 0, 0, 0)") return "none";
  const mixed = value.match(/^color\(srgb (\S+) (\S+) ([^\s)]+)/)?.slice(1);
  return mixed ? `rgb(${mixed.map((part) => Math.round(Number(part) * 255))})` : value.replaceAll("px", "");
}
