/** The bars and bands of a Sankey diagram. */
import { keyOf } from "../graph/graph";
import { apart } from "../layout/names";
import { BAR, barLabels, type Flow } from "../layout/sankey";
import { shortened } from "../layout/text";
import type { Tint } from "../state";
import { describe } from "./card";
import { describeWire } from "./diagram";

export function Sankey({ flow, tint, picked }: { flow: Flow; tint: Tint | null; picked?: string }) {
  const titles = apart(
    flow.cards,
    (bar) => barLabels(bar.of, bar.columnName)[0],
    (bar, name) => [shortened(name, bar.width - BAR, 13, true)],
  );
  return (
    <g>
      {flow.bands.map(({ wire, d, backward }) => (
        <path
          key={wire.id}
          class={`band ${wire.source.layer} ${wire.state} is-${wire.kind} ${backward ? "backward" : ""} ${wire.id === picked ? "picked" : ""}`}
          data-wire={wire.id}
          d={d}
        >
          <title>{describeWire(wire) + (backward ? " (runs right to left)" : "")}</title>
        </path>
      ))}
      {flow.cards.map((bar) => {
        const { card, of, columnName, x, y, width, height } = bar;
        const exposure = tint?.places.get(keyOf(of.id, columnName));
        const [, place] = barLabels(of, columnName);
        const subtitle = exposure ? `${tint?.tag}, ${exposure}` : place;
        const label = columnName ? `${columnName} of ${describe(of)}` : describe(of);
        return (
          <g
            key={card.id}
            class={`bar ${card.layer} ${card.state} ${exposure ? "tinted" : ""}`}
            data-card={card.id}
            data-part=""
            transform={`translate(${x} ${y})`}
            role="img"
            aria-label={label}
          >
            <title>{label}</title>
            <rect width={BAR} height={height} rx={2.5} />
            <text class="title" x={BAR + 6} y={height / 2 - 2}>
              {titles.get(bar)}
            </text>
            <text class="subtitle" x={BAR + 6} y={height / 2 + 12}>
              {shortened(subtitle, width - BAR, 11.5)}
            </text>
          </g>
        );
      })}
    </g>
  );
}
