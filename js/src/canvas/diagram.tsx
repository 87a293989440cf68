/** The cards and wires that lie in a window onto the layout. */
import { useMemo } from "preact/hooks";
import { KIND_ICONS, MARK_ICONS } from "../generated/theme";
import { append, type Node } from "../graph/graph";
import type { Card } from "../layout/card";
import { type Box, drawn, LABEL_SPACE, type Layout, labelWidth, type Point, type Route } from "../layout/layout";
import { titlesOf } from "../layout/names";
import { type Wire, weightOf } from "../layout/scene";
import { counted, shortened, textWidth } from "../layout/text";
import type { Tint } from "../state";
import { CardView, Glyph } from "./card";
import { overlap } from "./framing";

interface Props {
  layout: Layout;
  window: Box;
  /** If not 0, each card shows its name alone, in this type size. */
  names?: number;
  tint: Tint | null;
  picked?: string;
}

const STATES: Wire["state"][] = ["dim", "plain", "lit"];
const CROWDED = 150;
const isCondition = ({ links }: Wire) => links.length > 0 && links.every((link) => link.condition);

export function describeWire(wire: Wire): string {
  const why = wire.guesses
    ? "a name was matched by a guess"
    : wire.kind === "guess" && "several tables could supply it";
  return why ? `${endsOf(wire)}. Not certain: ${why}.` : endsOf(wire);
}

function endsOf(wire: Wire): string {
  const { source, target, kind, links, rowLinks } = wire;
  const [link, rowLink] = [links[0], rowLinks[0]];
  if (link)
    return `${source.title}.${link.sourceColumn} to ${target.title}.${link.targetColumn}${isCondition(wire) ? ", as a condition" : ""}`;
  if (rowLink) return `${source.title}.${rowLink.column} decides the rows of ${target.title}`;
  const what = source.group || target.group ? counted(weightOf(wire), "edge") : kind.replace("_", " ");
  return `${source.title} to ${target.title}: ${what}`;
}

export function Diagram({ layout, window, names = 0, tint, picked }: Props) {
  const lines = useMemo(() => {
    const all = layout.routes.map((route) => {
      const steps = route.points.slice(1).map(({ 0: x, 1: y }, index) => {
        const { 0: fromX, 1: fromY } = route.points[index] as Point;
        const [width, height] = [Math.abs(x - fromX) + route.loop, Math.abs(y - fromY)];
        return { x: Math.min(x, fromX), y: Math.min(y, fromY), width, height };
      });
      // The arrowheads of weak wires would all land on one spot.
      const headless = route.wire.weak && route.wire.state !== "lit";
      return { wire: route.wire, headless, steps, shapes: drawn(route) };
    });
    return STATES.flatMap((state) => all.filter((line) => line.wire.state === state));
  }, [layout]);
  const labels = useMemo(() => jobLabels(layout.routes), [layout]);
  const titles = useMemo(() => titlesOf(layout.cards, names, tint !== null), [layout, names, tint]);
  const seen = lines.filter((line) => line.steps.some((step) => overlap(step, window)));
  const cards = layout.cards.filter((placed) => overlap(placed, window));

  return (
    <g class={`${lines.length > CROWDED ? "crowded" : ""} ${names ? "names" : ""}`}>
      {layout.frame && <FrameView frame={layout.frame} />}
      <g>
        {seen.map(({ wire, headless, shapes: [line, head] }) => (
          <g
            key={wire.id}
            class={`wire ${wire.state} is-${wire.kind} ${isCondition(wire) ? "is-condition" : ""} ${wire.weak ? "weak" : ""} ${wire.guesses ? "guessed" : ""} ${wire.id === picked ? "picked" : ""}`}
            data-wire={wire.id}
          >
            <title>{describeWire(wire)}</title>
            <path class="reach" d={line} />
            <path class="line" d={line} style={strokeOf(wire)} />
            {wire.kind !== "relationship" && !headless && <path class="arrow" d={head} />}
          </g>
        ))}
      </g>
      <g>
        {cards.map((placed) => (
          <CardView key={placed.card.id} placed={placed} title={titles.get(placed) ?? []} names={names} tint={tint} />
        ))}
      </g>
      <g>{layout.routes.map((route) => route.wire.label && <WireLabel key={route.wire.id} route={route} />)}</g>
      <g>
        {labels
          .filter((label) => overlap(label, window))
          .map(({ job, x, y, dim }) => {
            const name = shortened(job.name, 220, 12);
            const width = textWidth(name, 12) + 16;
            return (
              <g
                key={`${job.id} ${x} ${y}`}
                class={`job ${dim ? "dim" : ""}`}
                data-job={job.id}
                transform={`translate(${x} ${y})`}
              >
                <circle r={9.5} />
                <g transform="scale(.72)">
                  <Glyph d={KIND_ICONS[job.kind]} x={-8} y={-8} />
                </g>
                <g class="name">
                  <rect x={-width / 2} y={-35} width={width} height={22} rx={6} />
                  <text y={-20}>{name}</text>
                </g>
              </g>
            );
          })}
      </g>
    </g>
  );
}

/** A card's own wires, over the others. */
export function OwnWires({ layout, card }: { layout: Layout; card: Card }) {
  return layout.routes.map((route) => {
    const { wire } = route;
    if (wire.source !== card && wire.target !== card) return null;
    const [line, head] = drawn(route);
    return (
      <g key={wire.id} class={`wire lit own ${wire.guesses ? "guessed" : ""}`}>
        <path class="line" d={line} style={strokeOf(wire)} />
        <path class="arrow" d={head} />
      </g>
    );
  });
}

function WireLabel({ route: { wire, points, loop } }: { route: Route }) {
  const { text = "", at, opens, warns } = wire.label ?? {};
  const [[x, y] = [0, 0], [next] = [0]] = at === "source" ? points : [...points].reverse();
  const width = labelWidth(text);
  const left = loop || next > x ? x + LABEL_SPACE : x - LABEL_SPACE - width;
  return (
    <g
      class={`label ${warns ? "warns" : ""}`}
      data-label={wire.id}
      data-wire={wire.id}
      transform={`translate(${left} ${y})`}
    >
      <title>{opens?.length ? `Show ${opens.slice(0, 20).join(", ")}` : describeWire(wire)}</title>
      <rect y={-10} width={width} height={20} rx={10} />
      <text x={width / 2} y={4}>
        {text}
      </text>
    </g>
  );
}

/** A wire between groups is as heavy as the edges that it stands for. */
function strokeOf(wire: Wire) {
  const isBundle = (wire.source.group || wire.target.group) && !wire.guesses;
  return isBundle
    ? { strokeWidth: Math.min(wire.weak ? 1.5 : 5, 1.25 + Math.log2(weightOf(wire) || 1) * 0.4) }
    : undefined;
}

function FrameView({ frame: { name, ...box } }: { frame: NonNullable<Layout["frame"]> }) {
  return (
    <g class="frame">
      <rect {...box} rx={12} />
      <g data-part="frame" transform={`translate(${box.x} 0)`}>
        <title>Close {name}</title>
        <rect width={box.width} height={30} />
        <Glyph d={MARK_ICONS.up} x={10} y={7} />
        <text class="title" x={30} y={20}>
          {shortened(name, box.width - 40, 13.5, true)}
        </text>
      </g>
    </g>
  );
}

/** On a column's path, the edges between nodes that the wire takes the place of. */
const edgesOf = ({ edges, links, target }: Wire) =>
  links.length
    ? (target.node?.upstream ?? []).filter((it) => links.some((link) => link.write.job === it.job?.id))
    : edges;

/** One label for each piece of code, on the wires into each card that it writes. */
function jobLabels(routes: Route[]): (Box & { job: Node; dim: boolean })[] {
  const into = new Map<string, Route[]>();
  for (const route of routes) {
    const { target, source } = route.wire;
    if (!route.loop && target.node && !source.group && edgesOf(route.wire).some((edge) => edge.job))
      append(into, target.id, route);
  }
  return [...into.values()].flatMap((list) => {
    const edges = list.flatMap(({ wire }) => edgesOf(wire)).filter((edge) => edge.job !== edge.target);
    const jobs = [...new Set(edges.flatMap((edge) => edge.job ?? []))].slice(0, 3);
    const [[before] = [0], [x, y] = [0, 0]] = list[0]?.points.slice(-2) ?? [];
    const dim = list.every(({ wire }) => wire.state === "dim");
    return jobs.map((job, index) => ({
      job,
      dim,
      x: x + (before < x ? -21 : 21),
      y: y + (index + +list.some(({ wire }) => wire.label?.at === "target")) * 21,
      width: 0,
      height: 0,
    }));
  });
}
