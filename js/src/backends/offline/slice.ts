/** A linked graph as the records that the app draws. See `diagram/outline.py` and `diagram/detail.py`. */
import { LAYER_NAMES } from "../../generated/theme";
import type {
  Evidence,
  Formula,
  Idle,
  Layer,
  NodeDetail,
  OutlineEdge,
  OutlineNode,
  Part,
  Slice,
  Source,
  Steering,
  WireWarning,
  Write,
} from "../../generated/wire";
import { append } from "../../graph/graph";
import { WHOLE_READERS } from "../../graph/impact";
import { EXPOSURES } from "../../graph/tagged";
import { GROUP_ABOVE } from "../../layout/scope";
import { counted } from "../../layout/text";
import { CUT_PROPERTIES, markCuts } from "./cuts";
import { asText, type Declaration } from "./fragment";
import { cited, type Step } from "./fragment_extra";
import { isCode, type Json, TRANSFORMS } from "./fragment_format";
import type { Edge } from "./link";
import { distinct } from "./merge";

const LISTED = 200;
const MOST_IN_A_LANE = 16;

export function sliceOf(
  nodes: Declaration[],
  edges: Edge[],
  steps: Step[],
  sources: Source[],
  warnings: WireWarning[],
): Slice {
  const positions = new Map(nodes.map((node, at) => [node.id, at]));
  const at = (id: string) => positions.get(id) ?? 0;
  const [writers, contents, into] = [new Map<string, Step[]>(), new Map<string, Step[]>(), new Map<string, Edge[]>()];
  for (const step of steps) {
    for (const id of step.writes) append(writers, id, step);
    if (step.container) append(contents, step.container, step);
  }
  for (const edge of edges) append(into, edge.target, edge);
  const writes = new Map(nodes.map(({ id }) => [id, writers.get(id)?.map((step) => writeOf(step, id)) ?? []]));

  const [parts, partOf] = roughParts(nodes);
  const outlined = nodes.map(
    ({ id, kind, label, layer = "source", domain, owner, tags, columns, properties }): OutlineNode => {
      const own = (isCode(kind) && contents.get(id)) || [];
      const used = (key: "reads" | "writes") => [...new Set(own.flatMap((step) => step[key]))].map(at);
      const column_tags = [...new Set(columns.flatMap((column) => column.tags ?? []))].sort();
      const facts = {
        domain,
        part: partOf.get(id),
        disabled: properties.status === "disabled",
        owner,
        tags,
        column_tags,
        column_count: columns.filter((it) => !it.documented_only).length,
      };
      return {
        id,
        name: label ?? nameOf(id, kind),
        kind,
        layer,
        ...facts,
        reads: used("reads"),
        writes: used("writes"),
      };
    },
  );
  const lines = edges.map((edge): OutlineEdge => {
    const { source, target, kind, step } = edge;
    const carried = carries(edge, nodes[at(source)], nodes[at(target)], writers.get(target) ?? []);
    return [at(source), at(target), kind, carried, step?.container ? at(step.container) : null];
  });
  const slice: Slice = {
    outline: {
      nodes: outlined,
      edges: distinct(lines, String),
      parts,
      sources: [...sources].sort((a, b) => Number(!a.producer) - Number(!b.producer)).slice(0, LISTED),
      source_count: sources.length,
      warnings: warnings.slice(0, LISTED),
      warning_count: warnings.length,
    },
    detail: {
      nodes: nodes.map((node) => detailOf(node, into.get(node.id) ?? [], writes.get(node.id) ?? [])),
      writes: [...writes.values()].flat(),
      idle: inNodeOrder(nodes, steps.flatMap(idleOf)),
      steering: inNodeOrder(nodes, steps.flatMap(steeringOf)),
    },
  };
  return markCuts(slice, nodes);
}

/** With no Python to find a large graph's parts, each lane has its domains, and else its folders if they are few. */
function roughParts(nodes: Declaration[]): [Part[], Map<string, number>] {
  const [parts, partOf, lanes] = [[] as Part[], new Map<string, number>(), new Map<Layer, Declaration[]>()];
  const folder = ({ declares, file }: Declaration) => (declares && file?.split("/").at(-2)) || "";
  for (const node of nodes.length > GROUP_ABOVE ? nodes : []) {
    if (!isCode(node.kind)) append(lanes, node.layer ?? "source", node);
  }
  for (const [layer, own] of lanes) {
    const [areFew, named] = [distinct(own, folder).length <= MOST_IN_A_LANE, new Map<string, string[]>()];
    for (const node of own) append(named, node.domain || (areFew && folder(node)) || LAYER_NAMES[layer], node.id);
    for (const [name, ids] of named) {
      for (const id of ids) partOf.set(id, parts.length);
      parts.push({ name, layer, count: ids.length, about: counted(ids.length, "node") });
    }
  }
  return [parts, partOf];
}

function idleOf(step: Step): Idle[] {
  const failing = step.writes.length || !step.container ? step.writes : [step.container];
  return step.unusedColumns.map(([node, column]) => [node, column, failing, cited(step)]);
}

function steeringOf({ writes, container, rowColumns }: Step): Steering[] {
  return container && !writes.length ? rowColumns.map(([node, column]) => [node, column, container]) : [];
}

function inNodeOrder<T extends Idle | Steering>(nodes: Declaration[], uses: T[]): T[] {
  const byNode = new Map<string, T[]>();
  for (const use of distinct(uses, (it) => JSON.stringify(it))) append(byNode, use[0], use);
  return nodes.flatMap((node) => byNode.get(node.id) ?? []);
}

function nameOf(id: string, kind: Declaration["kind"]): string {
  const before =
    kind === "file" ? /^(.*\/(?=[^/])|file:)|\/+$/g : /^(table|view|model-object)$/.test(kind) ? /^.*\./ : /^.*?:/;
  return id.replace(before, "") || id;
}

function carries(edge: Edge, source: Declaration | undefined, target: Declaration | undefined, writers: Step[]) {
  const behind =
    edge.step && writers.length === 1 ? [edge.step] : writers.filter((it) => it.reads.includes(edge.source));
  const fed = behind.some((step) => step.columnEdges.some((it) => it.from[0] === edge.source));
  const isStated = behind.some((step) => step.kind === "model") || WHOLE_READERS.some((it) => it === target?.kind);
  const counts = (step: Step) =>
    !step.columnEdges.length && !step.rowColumns.length && step.outputs.some((it) => it.transform === "aggregate");
  const known =
    isStated && !(behind.length && behind.every(counts))
      ? fed || behind.some((step) => step.rowColumns.some(([node]) => node === edge.source))
      : behind.some((step) => step.columnEdges.length + step.outputs.length + step.rowColumns.length);
  const relationship = edge.kind === "model" && source?.kind === "model-object" && target?.kind === "model-object";
  if (!relationship && (!known || behind.some((step) => step.partial))) return "any";
  return fed ? "values" : "rows";
}

function detailOf(node: Declaration, edges: Edge[], writes: Write[]): NodeDetail {
  const formulas = writes.flatMap((write) => write.formulas ?? []);
  formulas.sort((a, b) => TRANSFORMS.indexOf(a[1]) - TRANSFORMS.indexOf(b[1]));
  const strongest = new Map(formulas.map(([column, transform]) => [column.toLowerCase(), transform]));
  return {
    id: node.id,
    columns: node.columns.map((column) => ({
      ...column,
      transform: strongest.get(column.name.toLowerCase()) ?? column.transform,
      properties: texts(column.properties ?? {}),
    })),
    evidence: edges.map((edge): Evidence => [edge.source, edge.kind, edge.evidence]),
    description: node.description,
    layer_origin: node.layerOrigin ?? "input",
    declared: node.declares,
    complete: node.complete,
    ...(node.declares ? { file: node.file, line: node.line } : {}),
    properties: texts(node.properties),
  };
}

function writeOf(step: Step, node: string): Write {
  const { kind, reads, rowColumns, filters, clauses, container, file, line, cell, partial } = step;
  const alike = new Map<string, Formula>();
  for (const edge of step.columnEdges) {
    if (edge.to[0] !== node) continue;
    const elsewhere = (edge.file ?? file) !== file || edge.cell !== cell;
    const formula: Formula = [
      edge.to[1],
      edge.transform,
      [],
      edge.expression ?? null,
      edge.line ?? null,
      [],
      (elsewhere && (edge.file ?? file)) || null,
      (elsewhere && edge.cell) || null,
      edge.excluded,
    ];
    const key = JSON.stringify(formula);
    const held = alike.get(key) ?? formula;
    const hides = EXPOSURES.indexOf(edge.exposure ?? "raw");
    held[2] = distinct(
      [...held[2], [...edge.from, edge.ambiguous ?? false, hides, +(edge.role === "condition")]],
      String,
    );
    held[5] = [...new Set([...held[5], ...edge.via])];
    alike.set(key, held);
  }
  const fed = new Set([...alike.values()].map(([column]) => column.toLowerCase()));
  const unfed = step.outputs
    .filter(({ to }) => to[0] === node && !fed.has(to[1].toLowerCase()))
    .map((it): Formula => [it.to[1], it.transform, [], it.expression ?? null, it.line ?? null, [], null, null, []]);
  const formulas = [...alike.values(), ...unfed];
  const equated: Write["equated"] = step.equated
    .filter(({ to }) => to[0] === node)
    .map((it) => [it.to[1], [...it.from, it.ambiguous ?? false, EXPOSURES.indexOf(it.exposure ?? "raw"), 0]]);
  const rows = { row_columns: rowColumns, filters, clauses, equated };
  return { node, kind, formulas, reads, ...rows, job: container, file, line, cell, partial };
}

function texts(properties: Json): Record<string, string> {
  const text = (value: unknown) =>
    Array.isArray(value) && value.every((it) => typeof it === "string") ? value.join(", ") : asText(value ?? "");
  const shown = Object.entries(properties).filter(([key]) => !CUT_PROPERTIES.some((it) => it === key));
  const entries = shown.map(([key, value]) => [key, text(value)]);
  return Object.fromEntries(entries.filter(([, value]) => value && value !== "{}"));
}
