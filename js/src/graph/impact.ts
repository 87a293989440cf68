/** What changes when a node or a column does. The twin of `queries/impact.py`. */
import type { Idle, NodeKind } from "../generated/wire";
import { type Graph, keyOf, STAR, type Target } from "./graph";

interface Reached extends Target {
  effect: "value" | "rows";
}

export interface Affected extends Reached {
  /** Every way here has a guess, or an edge without column lineage. */
  ambiguous: boolean;
}

/** These read whole nodes unless their fields are known, so any column reaches them for certain. */
export const WHOLE_READERS: NodeKind[] = [
  "notebook",
  "procedure",
  "job",
  "dashboard",
  "app",
  "business_view",
  "term",
  "chart",
  "ml-model",
];

/** Nearest first. A place that is hit in both ways is listed for each. */
export function impactOf(graph: Graph, start: Target): Affected[] {
  const sure = walk(graph, start, false);
  const all = sure.passedOver ? walk(graph, start, true) : sure;
  return [...all.found].map(([key, it]) => ({ ...it, ambiguous: !sure.found.has(key) }));
}

/** The steps that are not hit, but name what is. */
export function idleUsesOf(graph: Graph, start: Target, affected: Affected[]): Idle[] {
  return [...new Set([start, ...affected].flatMap((it) => (it.column ? graph.idleUses(it.node, it.column) : [])))];
}

function walk(graph: Graph, start: Target, followsGuesses: boolean) {
  const key = (it: Reached) => `${keyOf(it.node, it.column)}\n${it.effect}`;
  const first: Reached = { ...start, effect: "value" };
  const walked = new Map([[key(first), first]]);
  const found = new Map<string, Reached>();
  let passedOver = false;

  /** The code around a step is hit too, but its other steps are not. */
  function hit(place: Reached, job?: string | null, isGuess = false): void {
    if (!list(place, isGuess)) return;
    if (!walked.has(key(place))) walked.set(key(place), place);
    if (job) list({ ...place, node: job, column: null }, isGuess);
  }

  function list(it: Reached, isGuess: boolean): boolean {
    passedOver ||= isGuess;
    if (isGuess && !followsGuesses) return false;
    if (keyOf(it.node, it.column) !== keyOf(start.node, start.column) && !found.has(key(it))) found.set(key(it), it);
    return true;
  }

  for (const place of walked.values()) {
    const { node, column, effect } = place;
    const guessed = column === STAR && place !== first;
    if (column !== null) {
      for (const link of graph.linksOf(node, column, "downstream")) {
        hit({ node: link.target, column: link.targetColumn, effect }, link.write.job, guessed || link.ambiguous);
      }
      for (const write of graph.decidedBy(node, column))
        hit({ node: write.node, column: null, effect: "rows" }, write.job, guessed);
      for (const code of graph.steeredBy(node, column)) list({ node: code, column: null, effect: "rows" }, guessed);
    } else if (place === first) {
      for (const other of graph.nodes.get(node)?.uses.downstream ?? []) hit({ node: other.id, column, effect });
    }
    for (const edge of graph.nodes.get(node)?.downstream ?? []) {
      if (edge.relationship || (column !== null && edge.carries !== "any")) continue;
      // A term that defines some of a table's columns reaches only those.
      const listed = edge.kind === "defines" ? (edge.target.detail?.columns ?? []) : [];
      const defined = listed.filter((it) => `, ${it.properties?.terms}, `.includes(`, ${node}, `));
      for (const it of defined) hit({ node: edge.target.id, column: it.name, effect: "value" });
      if (defined.length) continue;
      const whole: Reached = { node: edge.target.id, column: null, effect: edge.carries === "rows" ? "rows" : effect };
      hit(whole, edge.job?.id, guessed || (column !== null && !WHOLE_READERS.includes(edge.target.kind)));
    }
  }
  return { found, passedOver };
}
