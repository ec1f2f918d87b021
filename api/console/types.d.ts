// What the console reads of the API's replies (see openapi.yaml), and what its pages share.

type Settings = Record<string, any>;
type Row = Record<string, any>;
type Query = Record<string, unknown>;
type Child = Node | string | number | false | null | undefined | Child[];

/** What a page is called with. `signal` aborts when the user leaves it. */
interface Visit {
  path: string[];
  query: URLSearchParams;
  signal: AbortSignal;
}

interface Column {
  name: string;
  type: string;
  sql_name?: string;
}
interface RowPage {
  columns: Column[];
  rows: Row[];
  total: number | null;
  next_cursor: string | null;
}
interface Crumb {
  node_id: string;
  label: string | null;
}

/** An error or a warning. */
interface Problem {
  detail: string;
  status?: number;
  title?: string;
  code?: string;
  hint?: string;
  pointer?: string;
  step?: string;
  more?: number;
  location?: { file?: string; sheet?: string; row?: number; column?: string };
  errors?: Problem[];
}

interface Reading {
  shape: string;
  evidence: string;
  wins: boolean;
  read: Settings;
  steps: Settings[];
}
interface Upload {
  id: string;
  filename: string | null;
  size: number;
  created_at: string;
}
interface SavedSpec {
  name: string;
  version: number;
  saved_at: string;
  spec: Settings;
}

interface Preview {
  sheets: string[];
  read: Settings;
  columns: Column[];
  rows: Row[];
  row_count: number;
  readings: Reading[];
  warnings: Problem[];
}

interface StepReport {
  name: string;
  op: string;
  rows: number | null;
  seconds: number;
  columns: Column[];
  summary: Settings;
  guesses?: Settings;
  sample?: Row[];
}

interface Output {
  rows: number | null;
  columns: Column[];
  relation?: string;
  url?: string;
  published?: { connection: string; table: string; as: string; mode: string };
}

interface Job {
  id: string;
  name: string | null;
  state: "queued" | "running" | "succeeded" | "failed" | "cancelled";
  dry_run?: boolean;
  created_at: string;
  started_at: string | null;
  finished_at: string | null;
  progress: { step: string | null; phase: string | null; rows: number; fraction: number } | null;
  spec: Settings;
  steps: StepReport[];
  outputs: Record<string, Output>;
  cycles: number | null;
  problems: Record<string, number>;
  warnings: Problem[];
  error: Problem | null;
}

interface CycleEdge {
  parent_id: string;
  child_id: string;
  child_label?: string;
  cut: boolean;
  source: string | null;
  row: number | null;
}
interface Cycle {
  step: string;
  size: number;
  loop: string[];
  reachable: boolean;
  nodes_below: number;
  truncated?: boolean;
  edges: CycleEdge[];
}

interface Tool {
  id: string;
  kind: string;
  name?: string;
  inside?: string;
  action: string;
  understood: boolean;
  outputs: Record<string, { fields: string[]; via?: (number | null)[]; complete: boolean }>;
}
interface Connection {
  from: string;
  from_port: string;
  to: string;
  to_port: string;
  loop?: boolean;
}
interface ToolField {
  tool: string;
  field: string;
}
interface FieldLineage extends ToolField {
  origins: ToolField[];
  influences: ToolField[];
  deciding_origins?: ToolField[];
  steps: (ToolField & { action: string; from: string[]; detail?: string })[];
}
interface Lineage {
  tools: Tool[];
  connections: Connection[];
  lineage: FieldLineage[];
  warnings: Problem[];
}

interface StepOption {
  name: string;
  kind: string;
  doc: string;
  required: boolean;
  list: boolean;
  choices?: string[];
  fields?: StepOption[];
}
interface StepType {
  op: string;
  doc: string;
  options: StepOption[];
  ports: { name: string; doc: string; default: boolean }[];
}

interface JSON {
  rawJSON(text: string): unknown;
}

// openapi.js, which scripts/reference writes.
interface Member {
  name: string;
  type: string;
  doc?: string;
  required?: boolean;
}
interface Route {
  id: string;
  method: string;
  path: string;
  summary: string;
  doc: string;
  parameters: Member[];
  bodies: Member[];
  replies: Member[];
}
interface Reference {
  summary: string;
  doc: string;
  access: string;
  groups: { name: string; routes: Route[] }[];
  errors: Member[];
  expressions: { title: string; blocks: (string | { code: string } | { rows: string[][] })[] }[];
  objects: { name: string; doc: string; type: string; members: Member[] }[];
}
