/** The cards and wires that lie in a window onto the layout. */
import { useMemo } from "preact/hooks";
import { KIND_ICONS } from "../generated/theme";
import { append, keyOf, type Node } from "../graph/graph";
import { type Box, drawn, type Layout, type Point, type Route } from "../layout/layout";
import type { Wire } from "../layout/scene";
import { counted, shortened, textWidth } from "../layout/text";
import type { Tint } from "../state";
import { CardView, Glyph } from "./card";
import { overlap } from "./framing";

interface Props {
  layout: Layout;
  window: Box;
  /** So far out that no text can be read: cards are plain boxes. */
  far?: boolean;
  /** If not 0, each card shows its name alone, in this type size. */
  names?: number;
  tint: Tint | null;
  picked?: string;
}

const STATES: Wire["state"][] = ["dim", "plain", "lit"];
const CROWDED = 150;

export function describeWire({ source, target, kind, links, rowLinks, edges }: Wire): string {
  const [link, rowLink] = [links[0], rowLinks[0]];
  if (link) return `${source.title}.${link.sourceColumn} to ${target.title}.${link.targetColumn}`;
  if (rowLink) return `${source.title}.${rowLink.column} decides the rows of ${target.title}`;
  const what = source.group || target.group ? counted(edges.length, "edge") : kind.replace("_", " ");
  return `${source.title} to ${target.title}: ${what}`;
}

export function Diagram({ layout, window, far, names = 0, tint, picked }: Props) {
  const lines = useMemo(() => {
    const all = layout.routes.map((route) => {
      const steps = route.points.slice(1).map(({ 0: x, 1: y }, index) => {
        const { 0: fromX, 1: fromY } = route.points[index] as Point;
        const [width, height] = [Math.abs(x - fromX) + route.loop, Math.abs(y - fromY)];
        return { x: Math.min(x, fromX), y: Math.min(y, fromY), width, height };
      });
      // Groups in one column feed each other both ways, and their arrowheads would all land on one spot.
      const mutual = route.loop > 0 && route.wire.target.group !== undefined;
      return { wire: route.wire, mutual, steps, shapes: drawn(route) };
    });
    return STATES.flatMap((state) => all.filter((line) => line.wire.state === state));
  }, [layout]);
  const labels = useMemo(() => jobLabels(layout.routes), [layout]);
  const seen = lines.filter((line) => line.steps.some((step) => overlap(step, window)));
  const cards = layout.cards.filter((placed) => overlap(placed, window));

  if (far) {
    return (
      <g class="far">
        {seen.map(({ wire, shapes }) => (
          <path key={wire.id} class={wire.state} d={shapes[0]} />
        ))}
        {cards.map(({ card, x, y, width, height }) => (
          <rect
            key={card.id}
            class={`${card.layer} ${card.state} ${tint?.places.has(keyOf(card.id, null)) ? "tinted" : ""}`}
            data-card={card.id}
            data-part=""
            {...{ x, y, width, height }}
          />
        ))}
      </g>
    );
  }
  return (
    <g class={`${lines.length > CROWDED ? "crowded" : ""} ${names ? "names" : ""}`}>
      <g>
        {seen.map(({ wire, mutual, shapes: [line, head] }) => (
          <g
            key={wire.id}
            class={`wire ${wire.state} is-${wire.kind} ${wire.id === picked ? "picked" : ""}`}
            data-wire={wire.id}
          >
            <title>{describeWire(wire)}</title>
            <path class="reach" d={line} />
            <path class="line" d={line} style={weightOf(wire)} />
            {wire.kind !== "relationship" && !mutual && <path class="arrow" d={head} />}
          </g>
        ))}
      </g>
      <g>
        {cards.map((placed) => (
          <CardView key={placed.card.id} placed={placed} names={names} tint={tint} />
        ))}
      </g>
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

/** A wire between groups is as heavy as the edges that it stands for. */
function weightOf({ source, target, edges }: Wire) {
  if (!edges.length || !(source.group || target.group)) return undefined;
  const weight = Math.log2(edges.length);
  return {
    strokeWidth: 1 + Math.max(0, weight - 2) * 0.4,
    strokeOpacity: Math.min(1, (source.group && target.group ? 0.22 : 0.7) + Math.max(0, weight - 1.5) * 0.16),
  };
}

/** One label for each piece of code, on the wires into each card that it writes. */
function jobLabels(routes: Route[]): (Box & { job: Node; dim: boolean })[] {
  const into = new Map<string, Route[]>();
  for (const route of routes) {
    const { target, source, edges } = route.wire;
    if (!route.loop && target.node && source.node && edges.some((edge) => edge.job)) append(into, target.id, route);
  }
  return [...into.values()].flatMap((list) => {
    const edges = list.flatMap(({ wire }) => wire.edges).filter((edge) => edge.job !== edge.target);
    const jobs = [...new Set(edges.flatMap((edge) => edge.job ?? []))].slice(0, 3);
    const [[before] = [0], [x, y] = [0, 0]] = list[0]?.points.slice(-2) ?? [];
    const dim = list.every(({ wire }) => wire.state === "dim");
    return jobs.map((job, index) => ({
      job,
      dim,
      x: x + (before < x ? -21 : 21),
      y: y + index * 21,
      width: 0,
      height: 0,
    }));
  });
}
