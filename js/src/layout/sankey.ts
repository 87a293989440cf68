/**
 * The same scene as a Sankey diagram: tables, or the columns of a selected column's path.
 * A band is as thick as the number of edges that it stands for.
 */
import { append } from "../graph/graph";
import { type Card, portOf, shortQualifier } from "./card";
import { type Layout, lanesOf, MARGIN, type Placed, type Point, type Size } from "./layout";
import { columnsOf } from "./ranks";
import { type Scene, type Wire, weightOf } from "./scene";
import { arrange, emptySlot, type Slot, tie } from "./stack";
import { READABLE, textWidth } from "./text";

export const BAR = 12;
/** The size that a saved diagram aims for. */
const SHEET = { width: 1200, height: 560 };
/** A bar's slot is at least as high as its two lines of text. */
const LABEL = 22;
const THICKEST = 34;
const GAP = 12;

/** A bar. Its box reaches over its label, and its card has no rows. */
export interface Bar extends Placed {
  /** The card in the scene, and which of its columns. */
  of: Card;
  columnName: string | null;
}

export const isBar = (placed: Placed): placed is Bar => "of" in placed;

export interface Band {
  wire: Wire;
  d: string;
  backward: boolean;
}

export interface Flow extends Layout {
  cards: Bar[];
  bands: Band[];
  /** Edges inside one column of bars, which a Sankey diagram cannot draw. */
  undrawn: number;
}

/** The place of a bar, or of a band that passes between bars. */
interface Station extends Slot {
  column: number;
  card: Card;
  name: string | null;
  /** How many edges come in and go out. */
  edges: [number, number];
  bar: { x: number; y: number; height: number };
}

/** A band between two neighbouring columns. */
interface Span {
  wire: Wire;
  ends: [Station, Station];
  value: number;
}

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

export const barLabels = (card: Card, name: string | null): [title: string, subtitle: string] =>
  name ? [name, card.title] : [card.title, card.node ? shortQualifier(card.node) : card.subtitle];

export function flowOf(scene: Scene, size: Size = SHEET): Flow {
  const byColumn = Boolean(scene.lit?.start.column);
  const cards = scene.cards.filter((card) => !byColumn || card.state !== "dim");
  const wires = scene.wires.filter((wire) => !byColumn || wire.state === "lit");
  const { columns, stations, spans } = stationsOf({ ...scene, cards, wires }, byColumn);
  const unit = stack(columns, spans, size);
  const wanted = columns.map(() => 64);
  for (const { card, name, column } of stations) {
    const [title, subtitle] = barLabels(card, name);
    wanted[column] = Math.max(
      wanted[column] ?? 0,
      textWidth(title, 13, true),
      Math.min(130, textWidth(subtitle, 11.5)),
    );
  }
  const [widths, gap] = widthsOf(wanted, size);
  const all = columns.flat();
  const top = all.reduce((least, it) => Math.min(least, it.y), all[0]?.y ?? 0);
  for (const { bar, column, y, height } of all) {
    bar.x = MARGIN + sum(widths.slice(0, column)) + gap * column;
    bar.y = y - top + ((height - bar.height) >> 1);
  }

  const bars = stations.map(({ card, name, column, bar }): Bar => {
    const other = card.state === "selected" && name && card.rows.find((it) => it.name === name)?.state !== "selected";
    const id = name ? `${card.id}\n${name}` : card.id;
    const own: Card = { ...card, id, rows: [], actions: [], state: other ? "lit" : card.state };
    return { card: own, of: card, columnName: name, column, ...bar, width: widths[column] ?? 0 };
  });
  const bands = bandsOf(spans, unit);
  const width = 2 * MARGIN + sum(widths) + gap * (widths.length - 1);
  const height = all.reduce((most, it) => Math.max(most, it.y + it.height - top), 0);
  const lanes = lanesOf(bars, 24, width);
  return { cards: bars, bands, routes: [], lanes, width, height, undrawn: wires.length - bands.length };
}

function stationsOf(scene: Scene, byColumn: boolean) {
  const columnOf = columnsOf(scene);
  const count = [...columnOf.values()].reduce((most, column) => Math.max(most, column), 0) + 1;
  const columns = Array.from({ length: count }, (): Station[] => []);
  const stations = new Map<string, Station>();

  function slot(column: number, card: Card, isCard: boolean, name: string | null = null): Station {
    const empty = emptySlot(columns[column]?.length ?? 0);
    const made: Station = { ...empty, isCard, column, card, name, edges: [0, 0], bar: { x: 0, y: 0, height: 0 } };
    columns[column]?.push(made);
    return made;
  }
  function station(card: Card, port: number): Station {
    // What decides a table's rows flows into its selected column, where it has one.
    const row =
      card.rows.find((it) => portOf(card, it.name) === port) ?? card.rows.find((it) => it.state === "selected");
    const name = (byColumn && row?.name) || null;
    const key = `${card.id}\n${name ?? ""}`;
    const found = stations.get(key) ?? slot(columnOf.get(card) ?? 0, card, true, name);
    stations.set(key, found);
    return found;
  }

  const spans: Span[] = [];
  for (const wire of scene.wires) {
    const ends = [station(wire.source, wire.from), station(wire.target, wire.to)].sort((a, b) => a.column - b.column);
    const [first, last] = ends as [Station, Station];
    const value = wire.source.group || wire.target.group ? Math.max(1, weightOf(wire) + wire.links.length) : 1;
    // A band that skips columns gets a blank station in each, so that it passes no bar.
    for (let left = first; left.column < last.column; ) {
      const right = left.column + 1 === last.column ? last : slot(left.column + 1, wire.source, false);
      spans.push({ wire, ends: [left, right], value });
      left = right;
    }
  }
  const placed = new Set([...stations.values()].map((it) => it.card));
  for (const card of scene.cards) if (!placed.has(card)) station(card, card.anchor);
  return { columns, stations: [...stations.values()], spans };
}

/** Each column's width, and the gap between them. Long labels give way if that brings all into view. */
function widthsOf(wanted: number[], { width }: Size): [number[], number] {
  const capped = (most: number) => wanted.map((label) => Math.ceil(Math.min(most, label)) + BAR + 7);
  const room = (width - 2 * 16) / READABLE - GAP * (wanted.length - 1);
  const widths =
    Array.from({ length: 12 }, (_, at) => capped(200 - 10 * at)).find((it) => sum(it) <= room) ?? capped(200);
  const spare = Math.floor((width - 2 * MARGIN - sum(widths)) / Math.max(widths.length - 1, 1));
  return [widths, Math.max(GAP, Math.min(200, spare))];
}

/** Size the bars and arrange the stations. Gives the thickness of one edge. */
function stack(columns: Station[][], spans: Span[], size: Size): number {
  for (const { ends, value } of spans) {
    tie(...ends, value);
    ends[0].edges[1] += value;
    ends[1].edges[0] += value;
  }
  const load = (it: Station) => Math.max(...it.edges, 1);
  let unit = THICKEST;
  for (const column of columns.filter((it) => it.length)) {
    const room = Math.max(size.height - 110 - 18 * column.length, 10 * column.length);
    unit = Math.min(unit, room / sum(column.map(load)));
  }
  for (const it of columns.flat()) {
    it.bar.height = Math.max(2, Math.floor(load(it) * unit + 0.5));
    it.height = Math.max(it.bar.height, it.isCard ? LABEL : 0);
    it.anchor = it.height >> 1;
  }
  arrange(columns);
  return unit;
}

function bandsOf(spans: Span[], unit: number): Band[] {
  /** The bands at one side of a bar lie in the order of their other ends, so that they do not cross there. */
  function levels(near: 0 | 1, far: 0 | 1): Map<Span, number> {
    const [free, found] = [new Map<Station, number>(), new Map<Span, number>()];
    for (const span of [...spans].sort((a, b) => a.ends[far].y - b.ends[far].y)) {
      const top = free.get(span.ends[near]) ?? span.ends[near].bar.y;
      found.set(span, top + (span.value * unit) / 2);
      free.set(span.ends[near], top + span.value * unit);
    }
    return found;
  }
  const [starts, ends] = [levels(0, 1), levels(1, 0)];
  const chains = new Map<Wire, Span[]>();
  for (const span of spans) append(chains, span.wire, span);
  return [...chains].map(([wire, chain]) => {
    const points = chain.flatMap((span): Point[] => [
      [span.ends[0].bar.x + BAR, starts.get(span) ?? 0],
      [span.ends[1].bar.x, ends.get(span) ?? 0],
    ]);
    const half = Math.max(0.5, ((chain[0]?.value ?? 0) * unit) / 2 - 0.5);
    const d = `M${edge(points, -half)}L${edge([...points].reverse(), half)}z`;
    return { wire, d, backward: chain[0]?.ends[0].card !== wire.source };
  });
}

function edge(points: Point[], shift: number): string {
  const moved = points.map(([x, y]): Point => [x, Math.floor((y + shift) * 10 + 0.5) / 10]);
  const steps = moved.map(([x, y], index) => {
    const [lastX = 0, lastY = 0] = moved[index - 1] ?? [];
    return index ? `C${(lastX + x) / 2} ${lastY} ${(lastX + x) / 2} ${y} ${x} ${y}` : `${x} ${y}`;
  });
  return steps.join("");
}
