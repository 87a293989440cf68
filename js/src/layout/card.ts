/** What a card says, and how large that makes it. Lengths are pixels at 100%. */
import { KIND_ICONS, LAYER_NAMES, MARK_ICONS, TRANSFORM_ICONS } from "../generated/theme";
import type { Layer, NodeKind, Transform, WireColumn } from "../generated/wire";
import { type Graph, type Node, STAR } from "../graph/graph";
import type { Path } from "../graph/path";
import { PAGE } from "./map";
import type { Group } from "./scope";
import { counted, number, textWidth } from "./text";

export const HEADER = 44;
export const ROW = 26;
export const FOOTER = 22;
/** Where an edge between whole nodes meets a card, from its top. */
export const PORT = 26;
export const TITLE_X = 33;
export const ROW_X = 12;
export const SIZES = { title: 13.5, subtitle: 11.5, row: 13, action: 12 };
const MIN_WIDTH = 132;
const MAX_WIDTH = 236;

export interface Row {
  name: string;
  type: string;
  key: boolean;
  tags: string[];
  mark: Transform | "rows" | null;
  state: "selected" | "lit" | "rows" | "plain";
}

/** A line at the foot of a card that can be pressed. */
export interface Action {
  does: "open" | "close" | "more" | "all" | "collapse" | "unfold";
  label: string;
  /** For `unfold`, what it shows. */
  opens?: string[];
}

export interface Card {
  id: string;
  node?: Node;
  group?: Group;
  /** For a fold of a path, the nodes that a press shows. */
  opens?: string[];
  /** It offers no neighbours beyond the path. */
  bare?: boolean;
  layer: Layer;
  icon: string;
  title: string;
  subtitle: string;
  rows: Row[];
  actions: Action[];
  state: "selected" | "lit" | "plain" | "dim";
  /** How many upstream and downstream neighbours are out of the picture. */
  hidden: [number, number];
  /** The ranks of the gaps at it that the browser knows, and how many there are. */
  gaps: number[];
  gapCount: number;
  width: number;
  height: number;
  /** Its height before anyone opened it. A layout places cards by this, so that opening one moves no other column. */
  restHeight: number;
  /** The height, from its top, that should line up with its neighbours'. */
  anchor: number;
}

export interface Showing {
  /** How many columns a card lists unasked. */
  preview: number;
  /** How many it lists now. */
  listed: number;
  /** Leave room for columns that are not listed, so that opening the card does not widen it. */
  roomy: boolean;
  /** What the names in its part start with, and its title leaves out. */
  prefix?: string;
}

export const kindName = (kind: NodeKind) => kind.replace("ml-", "ML-").replace(/[-_]/, " ");
export const markIcon = (mark: Transform | "rows") => (mark === "rows" ? MARK_ICONS.rows : TRANSFORM_ICONS[mark]);
export const rowTop = (index: number) => HEADER + index * ROW;
export const actionTop = (card: Card, index: number) =>
  rowTop(card.rows.length) + index * FOOTER - (card.rows.length ? 1 : 4);
/** The room that a row's icons take from its name. */
export const rowMarks = (row: Row) => (row.mark ? 18 : 0) + (row.key ? 18 : 0) + (row.tags.length ? 16 : 0);

/** Where an edge meets a card: at its column's row if that is listed. */
export function portOf(card: Card, column: string | null): number {
  const index = column === null ? -1 : card.rows.findIndex((row) => row.name.toLowerCase() === column.toLowerCase());
  return index < 0 ? PORT : rowTop(index) + ROW / 2 - 1;
}

/** What stands before a node's name in its id, or else its kind. */
export function qualifier(node: Node): string {
  const rest = node.id.replace(/^[a-z_]+:/, "");
  const before = rest.toLowerCase().endsWith(node.name.toLowerCase()) ? rest.slice(0, -node.name.length) : "";
  const stored = node.kind === "table" || node.kind === "view" || node.kind === "file" || node.kind === "model-object";
  return (stored && /.[./]$/.test(before) && before.slice(0, -1).replace(/:\/$/, "")) || kindName(node.kind);
}

/** A long one loses a default schema, and then its outer parts, since the innermost says most. */
export function shortQualifier(node: Node): string {
  let text = qualifier(node);
  if (node.kind !== "file" && textWidth(text, SIZES.subtitle) > 130)
    text = text.replace(/\.(dbo|public|default|main)$/i, "");
  const parts = text.split(/(?<=[./])(?=[^./])/);
  const tails = parts.map((_, at) => (at ? "…" : "") + parts.slice(at).join(""));
  return tails.find((it) => textWidth(it, SIZES.subtitle) <= 130) ?? tails.at(-1) ?? "";
}

/** The last card of each node that had no column on the path. From one selection to the next, most stay so. */
const offPath = new WeakMap<Node, [showing: string, card: Card]>();

export function nodeCard(graph: Graph, node: Node, lit: Path | null, showing: Showing): Card {
  const state = lit?.start.node === node.id ? "selected" : !lit ? "plain" : lit.nodes.has(node.id) ? "lit" : "dim";
  if (lit?.columns.has(node.id) || lit?.rowLinks.some((link) => link.source === node.id))
    return { ...measured(graph, node, lit, showing), state };
  const key = `${showing.preview} ${showing.listed} ${showing.roomy} ${showing.prefix}`;
  const [before, kept] = offPath.get(node) ?? [];
  const card = kept && before === key ? kept : measured(graph, node, null, showing);
  offPath.set(node, [key, card]);
  return { ...card, state };
}

function measured(graph: Graph, node: Node, lit: Path | null, showing: Showing): Card {
  const all = rowsOf(graph, node, lit);
  const onPath = all.filter((row) => row.state !== "plain");
  const keysFirst = [...all.filter((row) => row.key), ...all.filter((row) => !row.key)];
  const listing = (count: number) => {
    // "1 more" would take as much room as the column itself.
    const chosen = new Set([...onPath, ...keysFirst.slice(0, count && all.length === count + 1 ? all.length : count)]);
    return all.filter((row) => chosen.has(row));
  };
  const [atRest, rows] = [listing(showing.preview), listing(showing.listed)];
  const total = Math.max(all.length, node.column_count ?? 0);
  const actionsFor = (listed: Row[]): Action[] => {
    if (listed.length >= total) return listed.length > atRest.length ? [{ does: "close", label: "Fewer" }] : [];
    return [
      { does: "open", label: listed.length ? `${number(total - listed.length)} more` : counted(total, "column") },
    ];
  };
  const actions = actionsFor(rows);
  const subtitle = [shortQualifier(node), ...(node.tags ?? []).slice(0, 2)].join(" · ");
  const title = node.name.slice(showing.prefix?.length);
  const rowWidth = (row: Row) => ROW_X * 2 + textWidth(row.name, SIZES.row) + rowMarks(row);
  const room = showing.roomy ? all.map((row) => Math.min(rowWidth(row), 200)) : [];
  const first = atRest.findIndex((row) => row.state === "lit" || row.state === "selected");
  return {
    id: node.id,
    node,
    layer: node.layer,
    icon: KIND_ICONS[node.kind],
    title,
    subtitle,
    rows,
    actions,
    state: "plain",
    hidden: [0, 0],
    gaps: node.gaps ?? [],
    gapCount: node.gaps?.length ?? 0,
    width: widthOf(title, subtitle, [...room, ...(showing.roomy ? onPath : rows).map(rowWidth)]),
    height: heightOf(rows.length, actions.length),
    restHeight: heightOf(atRest.length, actionsFor(atRest).length),
    anchor: onPath.length ? rowTop(Math.max(first, 0)) + ROW / 2 - 1 : PORT,
  };
}

export function groupCard(group: Group, lit: Path | null): Card {
  const left = group.members.length + group.leftOut;
  const tables = group.members.every((node) => node.kind === "table" || node.kind === "view");
  const title = group.name || LAYER_NAMES[group.layer];
  const whole = group.part?.count === left ? group.part : undefined;
  const gaps = [...new Set(group.members.flatMap((node) => node.gaps ?? []))].sort((a, b) => a - b);
  const subtitle = group.shown
    ? `${number(group.shown)} of ${number(left + group.shown)} shown`
    : (whole?.about ?? counted(left, tables ? "table" : "item"));
  const actions: Action[] = [];
  if (group.shown && left > PAGE) actions.push({ does: "more", label: `${PAGE} more` });
  if (group.shown && left) actions.push({ does: "all", label: `Show all ${number(left + group.shown)}` });
  if (group.shown) actions.push({ does: "collapse", label: "Collapse" });
  const onPath = lit && group.members.some((node) => lit.nodes.has(node.id));
  return {
    id: group.id,
    group,
    layer: group.layer,
    icon: MARK_ICONS.group,
    title,
    subtitle,
    rows: [],
    actions,
    state: lit ? (onPath ? "lit" : "dim") : "plain",
    hidden: [0, 0],
    gaps,
    gapCount: whole?.gaps ?? gaps.length,
    width: widthOf(group.part ? title : `${title}    `, subtitle, []),
    height: heightOf(0, actions.length),
    restHeight: heightOf(0, 0),
    anchor: PORT,
  };
}

function heightOf(rows: number, actions: number): number {
  return rowTop(rows) + actions * FOOTER + (actions && !rows ? -2 : 3);
}

function widthOf(title: string, subtitle: string, rows: number[]): number {
  const header =
    TITLE_X + 10 + Math.max(textWidth(title, SIZES.title, true), Math.min(textWidth(subtitle, SIZES.subtitle), 130));
  return Math.min(MAX_WIDTH, Math.ceil(rows.reduce((a, b) => Math.max(a, b), Math.max(MIN_WIDTH, header))));
}

/** The node's listed columns, then those that only the path knows of. */
function rowsOf(graph: Graph, node: Node, lit: Path | null): Row[] {
  const values = lit?.columns.get(node.id) ?? new Map<string, string>();
  const deciding = (lit?.rowLinks ?? []).filter((link) => link.source === node.id).map((link) => link.column);
  const columns = new Map<string, WireColumn>();
  for (const column of [
    ...(node.detail?.columns ?? []).filter((it) => !it.documented_only),
    ...[...values.values(), ...deciding].map((name) => ({ name })),
  ]) {
    if (!columns.has(column.name.toLowerCase())) columns.set(column.name.toLowerCase(), column);
  }
  const decides = new Set(deciding.map((it) => it.toLowerCase()));
  const selected = lit?.start.node === node.id ? lit.start.column?.toLowerCase() : undefined;
  return [...columns].map(([lower, { name, type, primary_key, tags, transform }]) => {
    const state = lower === selected ? "selected" : values.has(lower) ? "lit" : decides.has(lower) ? "rows" : "plain";
    const written = transform ?? (state === "plain" ? null : (graph.formulas(node.id, name)[0]?.formula[1] ?? null));
    const mark = state === "rows" ? "rows" : written === "star" && name !== STAR ? "direct" : written;
    return { name, type: type ?? "", key: primary_key ?? false, tags: tags ?? [], mark, state };
  });
}
