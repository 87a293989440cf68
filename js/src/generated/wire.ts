// Written by js/generate.py from lineage_widget/diagram/wire.py.

export type NodeKind = "table" | "view" | "file" | "query" | "notebook" | "procedure" | "job" | "model-object" | "metric" | "dimension" | "term" | "block" | "business_view" | "dashboard" | "app" | "frame" | "ml-model" | "chart";

export type Layer = "source" | "bronze" | "silver" | "gold" | "model" | "consumer";

export type LayerOrigin = "rule" | "input" | "convention" | "position";

export type EdgeKind = "ingest" | "lineage" | "model" | "reads" | "defines" | "composes" | "contains" | "materializes_to";

export type Transform = "constant" | "star" | "direct" | "renamed" | "unknown" | "derived" | "aggregate";

export type Exposure = "raw" | "derived" | "aggregated" | "masked";

export type Role = "value" | "condition";

export type Direction = "upstream" | "downstream" | "both";

export type ViewKind = "graph" | "sankey";

export type Theme = "auto" | "light" | "dark";

export interface Source {
  file: string;
  format: string;
  dialect?: string | null;
  nodes?: number;
  edges?: number;
  warnings?: number;
  producer?: string | null;
  generated_at?: string | null;
  commit?: string | null;
}

export type Doubt = [
  way: "upstream" | "downstream",
  gap: number,
  code: string,
];

export interface OutlineNode {
  id: string;
  name: string;
  kind: NodeKind;
  layer: Layer;
  domain?: string | null;
  part?: number | null;
  owner?: string | null;
  tags?: Array<string>;
  column_tags?: Array<string>;
  column_count?: number;
  reads?: Array<number>;
  writes?: Array<number>;
  beyond?: [number, number];
  cut?: [number, number];
  doubts?: Array<Doubt>;
  final?: number | null;
  gaps?: Array<number>;
  disabled?: boolean;
}

export type OutlineEdge = [
  source: number,
  target: number,
  kind: EdgeKind,
  carries: "values" | "rows" | "any",
  job: number | null,
];

export interface Part {
  name: string;
  layer: Layer;
  count: number;
  about: string;
  parent?: number | null;
  gaps?: number;
  shelf?: boolean;
}

export type PartEdge = [
  source: number,
  target: number,
  count: number,
];

export type Guess = [
  source: number,
  target: number,
  gap: number,
];

export interface LeftOut {
  layer: Layer;
  domain: string;
  part: number | null;
  count: number;
}

export interface Freshness {
  file: string;
  status: "FRESH" | "STALE" | "UNKNOWN";
  reason?: string;
  changed?: Array<string>;
}

export interface WireWarning {
  code: string;
  message: string;
  file?: string | null;
  line?: number | null;
  nodes?: Array<string>;
}

export interface WireGap {
  code: string;
  message: string;
  advice: string;
  entries?: string;
  count?: number;
  affected?: number;
  file?: string | null;
  line?: number | null;
  nodes?: Array<string>;
}

export type ColumnDoubt = [
  node: string,
  doubt: Doubt,
  columns: Array<string>,
];

export interface Outline {
  nodes: Array<OutlineNode>;
  edges: Array<OutlineEdge>;
  parts?: Array<Part>;
  guesses?: Array<Guess>;
  left_out?: Array<LeftOut>;
  left_out_edges?: Array<PartEdge>;
  sources?: Array<Source>;
  source_count?: number;
  warnings?: Array<WireWarning>;
  warning_count?: number;
  coverage?: string;
  gaps?: Array<WireGap>;
  gap_count?: number;
  freshness?: Array<Freshness>;
  local_folders?: Record<string, string>;
}

export interface WireColumn {
  name: string;
  type?: string | null;
  primary_key?: boolean;
  tags?: Array<string>;
  transform?: Transform | null;
  description?: string | null;
  properties?: Record<string, string>;
  cut?: [number, number] | null;
  documented_only?: boolean;
}

export type Evidence = [
  source: string,
  kind: EdgeKind,
  text: string,
];

export interface NodeDetail {
  id: string;
  columns?: Array<WireColumn>;
  evidence?: Array<Evidence>;
  description?: string | null;
  layer_origin?: LayerOrigin;
  declared?: boolean;
  complete?: boolean;
  file?: string | null;
  line?: number | null;
  properties?: Record<string, string>;
  gaps?: Array<[string, string]>;
}

export type Input = [
  node: string,
  column: string,
  ambiguous: boolean,
  hides: number,
  condition: number,
];

export type Formula = [
  column: string,
  transform: Transform,
  inputs: Array<Input>,
  expression: string | null,
  line: number | null,
  via: Array<string>,
  file: string | null,
  cell: number | null,
  excluded: Array<string>,
];

export interface Write {
  node: string;
  kind: string;
  formulas?: Array<Formula>;
  reads?: Array<string>;
  row_columns?: Array<[string, string]>;
  filters?: Array<string>;
  job?: string | null;
  file?: string | null;
  line?: number | null;
  cell?: number | null;
  partial?: boolean;
  clauses?: Array<string>;
  equated?: Array<[string, Input]>;
}

export type Idle = [
  node: string,
  column: string,
  failing: Array<string>,
  evidence: string,
];

export type Steering = [
  node: string,
  column: string,
  code: string,
];

export type WirePile = [
  title: string,
  alike: boolean,
  layer: Layer,
  nodes: Array<number>,
];

export type Fold = [
  node: number,
  way: "upstream" | "downstream",
  columns: Array<string>,
  copies: Array<number>,
  piles: Array<WirePile>,
];

export interface Detail {
  nodes: Array<NodeDetail>;
  writes: Array<Write>;
  traced?: Array<string>;
  idle?: Array<Idle>;
  steering?: Array<Steering>;
  doubts?: Array<ColumnDoubt>;
  folds?: Array<Fold>;
  local_folders?: Record<string, string>;
}

export interface Slice {
  outline: Outline;
  detail: Detail;
}

export interface View {
  focus: string | null;
  selected: string | null;
  direction: Direction;
  depth: number | null;
  view: ViewKind;
  theme: Theme;
  layers: Array<string>;
  domains: Array<string>;
  kinds: Array<string>;
  tags: Array<string>;
  jobs: Array<string>;
  color_by: string | null;
  height: number | null;
}

export interface Hit {
  node: string;
  column: string | null;
  name: string;
  kind: NodeKind;
  layer: Layer;
}

export interface Hits {
  best: Array<Hit>;
  count: number;
}

export type Carried = [
  node: string,
  column: string | null,
  exposure: Exposure,
];

export interface Wanted {
  nodes: Array<string>;
  groups: Array<number>;
}

export interface CodeAsked {
  node: string;
  file: string;
  column?: string | null;
  cell?: number | null;
  line?: number | null;
}

export interface Excerpt {
  lines?: Array<Array<[string, string]>>;
  first?: number;
  marked?: [number, number] | null;
  count?: number;
  absent?: string | null;
}

export interface Request {
  id: string;
  argument: unknown;
}

export interface Reply {
  id: string;
  result?: unknown;
  error?: string | null;
  traceback?: string | null;
}

export const MOST_CARDS = 15;

export const LONG_PATH = 8;
