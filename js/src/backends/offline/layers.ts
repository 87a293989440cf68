/** The layer of a node that no file places: by conventions in its name, else by position. See `link/layers.py`. */
import type { Layer, NodeKind } from "../../generated/wire";
import { append } from "../../graph/graph";
import { LAYERS } from "../../layout/ranks";
import type { Declaration, Link } from "./fragment";
import type { Step } from "./fragment_extra";
import { isCode } from "./fragment_format";

/** The words for source, bronze, silver and gold. */
const MEDALS = ["", "bronze brz", "silver slv", "gold gld"];
const SCHEMAS = [
  "source sources src",
  "raw landing",
  "staging stg stage intermediate cleansed cleaned conformed",
  "mart marts datamart datamarts reporting presentation",
];
const PREFIXES = ["src", "raw", "stg staging int", "fct fact dim rpt mart agg"];
/** Code stands with what it stores, whatever else it shows. */
const SHOWN: NodeKind[] = ["query", "chart", "frame"];
const [SOURCE, BRONZE, SILVER, GOLD, CONSUMER] = [0, 1, 2, 3, 5];

const isTable = (kind?: NodeKind) => kind === "table" || kind === "view";

function kindLayer(kind: NodeKind): Layer | undefined {
  if (isTable(kind) || isCode(kind) || kind === "file") return undefined;
  return ["query", "dashboard", "app", "chart", "frame"].includes(kind) ? "consumer" : "model";
}

function conventionalLayer(table: string): Layer | undefined {
  const split = (text: string) => text.match(/[A-Z]?(?:(?![A-Z])\p{L})+|[A-Z]+(?![a-z])/gu) ?? [];
  const dot = table.lastIndexOf(".") + 1;
  const [around, words] = [[...split(table.slice(0, dot))].reverse(), split(table.slice(dot))];
  const [first, last] = words.length > 1 ? [words.slice(0, 1), words.slice(-1)] : [[], []];
  const among = (found: string[], layers: string[]) =>
    found.flatMap((word) => LAYERS[layers.findIndex((it) => it.split(" ").includes(word.toLowerCase()))] ?? [])[0];
  return (
    among(around, MEDALS) ??
    among(around, SCHEMAS) ??
    among([...first, ...last], MEDALS) ??
    among(first, PREFIXES) ??
    among(last, ["", "raw"])
  );
}

/** Give every node a layer. */
export function place(nodes: Map<string, Declaration>, links: Link[], steps: Step[]): void {
  const ranks = new Map<string, number>();
  for (const node of nodes.values()) {
    node.layer ??= kindLayer(node.kind);
    if (!node.layer) {
      node.layer = isTable(node.kind) ? conventionalLayer(node.id) : undefined;
      node.layerOrigin = node.layer ? "convention" : "position";
    }
    if (node.layer) ranks.set(node.id, LAYERS.indexOf(node.layer));
  }
  const known = [...ranks.keys()];
  const kindOf = (id: string) => nodes.get(id)?.kind ?? "table";
  const [parents, children] = [new Map<string, string[]>(), new Map<string, string[]>()];
  for (const { source, target } of links) {
    if (source === target || kindLayer(kindOf(target))) continue;
    append(parents, target, source);
    append(children, source, target);
  }
  const movable = new Set<string>();
  for (const { id, kind, layer } of nodes.values()) {
    if (layer || isCode(kind)) continue;
    const feeds = children.get(id)?.some((child) => isTable(kindOf(child)));
    const landed = parents.get(id)?.every((parent) => kindOf(parent) === "file");
    ranks.set(id, !parents.has(id) ? SOURCE : landed ? BRONZE : feeds ? SILVER : GOLD);
    if (parents.has(id)) movable.add(id);
  }
  function spread(neighbours: Map<string, string[]>, bound: (own: number, other: number) => number): void {
    const pending = [...known];
    for (const id of pending) {
      for (const other of neighbours.get(id) ?? []) {
        const rank = bound(ranks.get(other) ?? 0, ranks.get(id) ?? 0);
        if (!movable.has(other) || rank === ranks.get(other)) continue;
        ranks.set(other, rank);
        pending.push(other);
      }
    }
  }
  spread(parents, (own, child) => Math.min(own, Math.max(child, BRONZE)));
  spread(children, (own, parent) => Math.max(own, Math.min(parent, GOLD)));
  for (const step of steps) for (const id of step.writes) append(children, step.container ?? "", id);
  for (const node of nodes.values()) {
    const made = (children.get(node.id) ?? []).filter((id) => !isCode(kindOf(id)) && !SHOWN.includes(kindOf(id)));
    const highest = made.reduce((most, id) => Math.max(most, ranks.get(id) ?? 0), made.length ? 0 : CONSUMER);
    node.layer ??= LAYERS[ranks.get(node.id) ?? highest];
  }
}
