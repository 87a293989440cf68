/** One card. What can be pressed says so in `data-part`, and the canvas handles the press. */
import { useMemo } from "preact/hooks";
import { LAYER_NAMES, MARK_ICONS } from "../generated/theme";
import { keyOf, WAYS } from "../graph/graph";
import { neighbours } from "../graph/trace";
import {
  actionTop,
  type Card,
  FOOTER,
  HEADER,
  kindName,
  markIcon,
  ROW,
  ROW_X,
  type Row,
  rowMarks,
  rowTop,
  SIZES,
  TITLE_X,
} from "../layout/card";
import type { Placed } from "../layout/layout";
import { counted, inTwoLines, shortened, textWidth } from "../layout/text";
import type { Tint } from "../state";
import { actionPart, columnPart } from "./cursor";

export const MARK_NAMES = { rows: "decides rows", star: "all columns", unknown: "no formula known" };
export const markName = (mark: NonNullable<Row["mark"]>) => MARK_NAMES[mark as keyof typeof MARK_NAMES] ?? mark;

export const Glyph = ({ d, x, y, class: name = "" }: { d: string; x: number; y: number; class?: string }) => (
  <path class={`glyph ${name}`} d={d} transform={`translate(${x} ${y})`} />
);

export function describe(card: Card): string {
  const what = card.node ? `${card.node.id}, ${kindName(card.node.kind)}` : `Group ${card.title}, ${card.subtitle}`;
  const hidden = WAYS.flatMap((way, side) => (card.hidden[side] ? `${card.hidden[side]} hidden ${way}` : []));
  return [what, LAYER_NAMES[card.layer], ...hidden].join(", ");
}

export function describeRow(row: Row): string {
  return [row.name, row.type, row.key && "key", row.mark && markName(row.mark), ...row.tags].filter(Boolean).join(", ");
}

/** Drawn once for each layout, however often the window onto it moves. */
export function CardView({ placed, names, tint }: { placed: Placed; names: number; tint: Tint | null }) {
  return useMemo(() => (names ? drawName(placed, names, tint) : drawCard(placed, tint)), [placed, names, tint]);
}

function drawName({ card, x, y, width, height }: Placed, size: number, tint: Tint | null) {
  const exposure = tint?.places.get(keyOf(card.id, null));
  const room = width - 8;
  const lines = exposure ? [shortened(card.title, room, size, true), exposure] : inTwoLines(card.title, room, size);
  return (
    <g
      class={`card name ${card.state} ${card.layer} ${exposure ? "tinted" : ""}`}
      data-card={card.id}
      transform={`translate(${x} ${y})`}
    >
      <rect class="box" width={width} height={height} rx={8} />
      <g class="head" data-part="" role="img" aria-label={describe(card)}>
        <title>{describe(card)}</title>
        <rect width={width} height={height} rx={8} />
        {lines.map((line, index) => (
          <text
            key={index}
            class={exposure && index ? "subtitle" : "title"}
            x={width / 2}
            y={height / 2 + size * (0.35 + index - (lines.length - 1) / 2)}
            style={{ fontSize: `${size}px` }}
          >
            {line}
          </text>
        ))}
      </g>
      <Badges card={card} width={width} />
    </g>
  );
}

function drawCard({ card, x, y, width, height }: Placed, tint: Tint | null) {
  const exposure = tint?.places.get(keyOf(card.id, null));
  const holders = tint ? (card.group?.members.filter((node) => tint.places.has(keyOf(node.id, null))).length ?? 0) : 0;
  const note = holders ? `${holders} with ${tint?.tag}` : exposure && `${tint?.tag}, ${exposure}`;
  const closed = card.group && !card.group.shown;
  const room = width - TITLE_X - 9;
  return (
    <g
      class={`card ${card.state} ${card.layer} ${note ? "tinted" : ""}`}
      data-card={card.id}
      transform={`translate(${x} ${y})`}
    >
      {card.group && <rect class="box" x={5} y={4} width={width - 10} height={height} rx={8} />}
      <rect class="box" width={width} height={height} rx={8} />
      <g class="head" data-part="" role="img" aria-label={describe(card)}>
        <title>{closed ? `Open ${card.title}: ${card.subtitle}` : describe(card)}</title>
        <rect width={width} height={HEADER - 2} rx={8} />
        <Glyph d={card.icon} x={11} y={9} class="kind" />
        <text class="title" x={TITLE_X} y={21.5}>
          {shortened(card.title, room, SIZES.title, true)}
        </text>
        <text class="subtitle" x={TITLE_X} y={36}>
          {shortened(note || card.subtitle, room, SIZES.subtitle)}
        </text>
        {closed && <Glyph d={MARK_ICONS.down} x={width - 22} y={9} class="quiet" />}
      </g>
      {card.rows.map((row, index) => (
        <RowView
          key={row.name}
          row={row}
          y={rowTop(index)}
          width={width}
          exposure={tint?.places.get(keyOf(card.id, row.name))}
        />
      ))}
      {card.actions.map(({ does, label }, index) => (
        <g key={does} class="action" data-part={actionPart(index)} transform={`translate(0 ${actionTop(card, index)})`}>
          <rect x={4} width={width - 8} height={FOOTER - 1} rx={5} />
          <text x={card.rows.length ? ROW_X : TITLE_X} y={14.5}>
            {label}
          </text>
          <Glyph
            d={does === "close" || does === "collapse" ? MARK_ICONS.up : MARK_ICONS.down}
            x={(card.rows.length ? ROW_X : TITLE_X) + textWidth(label, SIZES.action)}
            y={2.5}
          />
        </g>
      ))}
      <Badges card={card} width={width} />
    </g>
  );
}

function RowView({ row, y, width, exposure }: { row: Row; y: number; width: number; exposure?: string }) {
  const icons = [
    row.mark && markIcon(row.mark),
    row.key && MARK_ICONS.key,
    (row.tags.length > 0 || exposure) && MARK_ICONS.tag,
  ];
  const room = width - 2 * ROW_X - rowMarks(row) - (exposure && !row.tags.length ? 16 : 0) + 1;
  const label = describeRow(row) + (exposure ? `, ${exposure}` : "");
  return (
    <g
      class={`row ${row.state} ${exposure ? "tinted" : ""}`}
      data-part={columnPart(row.name)}
      transform={`translate(0 ${y})`}
      role="img"
      aria-label={label}
    >
      <title>{label}</title>
      <rect x={4} width={width - 8} height={ROW - 2} rx={5} />
      <text x={ROW_X} y={16.5}>
        {shortened(row.name, room, SIZES.row)}
      </text>
      {icons.filter(Boolean).map((d, index) => (
        <Glyph key={d} d={d as string} x={width - 25 - index * 18} y={4} class={d === MARK_ICONS.tag ? "tag" : ""} />
      ))}
    </g>
  );
}

/** `+N` shows hidden neighbours. Where none is hidden, `-` appears under the pointer and hides that side. */
export function Badges({ card, width }: { card: Card; width: number }) {
  return WAYS.map((way, side) => {
    const hidden = card.hidden[side] ?? 0;
    if (!hidden && !(card.node && neighbours(card.node, way).length)) return null;
    const label = hidden ? `+${hidden > 999 ? "1k" : hidden}` : "";
    const half = hidden ? Math.round(textWidth(label, 11, true) / 2 + 5) : 8;
    return (
      <g
        key={way}
        class={hidden ? "badge" : "badge fold"}
        data-part={`${hidden ? "show" : "hide"} ${way}`}
        transform={`translate(${side ? width + half - 10 : 10 - half} 2)`}
      >
        <title>{hidden ? `Show ${counted(hidden, `${way} neighbour`)}` : `Hide what is ${way}`}</title>
        <rect x={-half} y={-9} width={half * 2} height={18} rx={9} />
        {hidden ? <text y={4}>{label}</text> : <path class="glyph" d="M-3.5 0h7" />}
      </g>
    );
  });
}
