/** Small pieces that the pane's tabs share. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { KIND_ICONS } from "../generated/theme";
import { LONG_PATH, type Write } from "../generated/wire";
import { type Edge, nameOf, type Target, type Way, type Written } from "../graph/graph";
import { isJoin } from "../graph/path";
import { ICONS, Icon, IconButton } from "../icon";
import { counted, number } from "../layout/text";
import type { AppState } from "../state";

const FIRST = 30;
/** A name of so many characters fits on a line of the pane. */
const ONE_LINE = 32;

/** As in "Load Sales.ipynb, cell 4, line 7". */
export function place(file?: string | null, line?: number | null, cell?: number | null): string {
  return [file, cell && `cell ${cell}`, line && `line ${line}`].filter(Boolean).join(", ");
}

export function placeOf({ write, formula: [, , , , line, , file, cell] }: Written): string {
  return file ? place(file, line, cell) : place(write.file, line ?? write.line, write.cell);
}

/** The pane's frame. Wide, its head stands above its body; under a narrow picture, beside it. */
export function Sheet(props: {
  over?: ComponentChildren;
  title: string;
  beside?: string | null;
  close(): void;
  tabs?: ComponentChildren;
  buttons?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <aside class="pane" aria-label={props.title}>
      <header>
        {props.over && <div class="over">{props.over}</div>}
        <h2>{props.title}</h2> {props.beside && <span class="muted">{props.beside}</span>}
      </header>
      <IconButton d={ICONS.close} label="Close the pane" onClick={props.close} />
      {props.tabs}
      <div class="content" key={props.title} tabIndex={0} role={props.tabs ? "tabpanel" : undefined}>
        <div class="flow">{props.children}</div>
      </div>
      {props.buttons && <footer>{props.buttons}</footer>}
    </aside>
  );
}

/** A list that shows its first items, and more on request. With no items there is no heading either. */
export function List<T>(props: { title?: string; items: T[]; first?: number; children(item: T): ComponentChildren }) {
  const { title, items, children } = props;
  const [count, setCount] = useState(props.first ?? FIRST);
  if (!items.length) return null;
  return (
    <section>
      {title && (
        <h3>
          {title} {items.length > 3 && <small>{number(items.length)}</small>}
        </h3>
      )}
      <ul>
        {items.slice(0, count).map((item, index) => (
          <li key={index}>{children(item)}</li>
        ))}
      </ul>
      {items.length > count && (
        <button type="button" class="link" onClick={() => setCount(count * 4)}>
          Show more ({number(items.length - count)} left)
        </button>
      )}
    </section>
  );
}

/** Its content is made only once it is opened. */
export function Fold({ title, children }: { title: string; children(): ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {open && children()}
    </details>
  );
}

/** A name may break after each slash, colon, underscore and dot, except before a file's suffix. */
export const breakable = (name: string) =>
  name.length <= ONE_LINE
    ? name
    : name
        .split(/(?<=[/:_])(?!_)|(?<=\.)(?!(?:py|sql|csv|json|ipynb)\b)/)
        .flatMap((part, at) => [part, <wbr key={at} />]);

export function Goto({ app, to, strong, icon }: { app: AppState; to: Target; strong?: boolean; icon?: boolean }) {
  const node = app.graph.nodes.get(to.node);
  const name = breakable(nameOf(to));
  if (!node && !app.backend.cover) return <span class={strong ? "strong" : ""}>{name}</span>;
  return (
    <button type="button" class={`link ${strong ? "strong" : ""} ${node?.layer ?? ""}`} onClick={() => app.goTo(to)}>
      {icon && node && <Icon d={KIND_ICONS[node.kind]} class="kind" />}
      <span>{name}</span>
    </button>
  );
}

/** The places at which a path was cut off. It neither starts nor ends there. */
export function Continues({ app, places, way }: { app: AppState; places: Target[]; way: Way }) {
  return (
    <List title={`Cut off ${way === "upstream" ? "before" : "after"}`} items={places}>
      {(place) => (
        <>
          <Goto app={app} to={place} />
          <p class="place warn">More lies {way} of it than is shown here.</p>
        </>
      )}
    </List>
  );
}

export function Facts({ facts }: { facts: [name: string, value: ComponentChildren][] }) {
  const known = facts.filter(([, value]) => value);
  if (!known.length) return null;
  return (
    <dl>{known.flatMap(([name, value]) => [<dt key={name}>{name}</dt>, <dd key={`${name} value`}>{value}</dd>])}</dl>
  );
}

export function EdgeEvidence({ app, edge }: { app: AppState; edge: Edge }) {
  const { source, target, kind, job } = edge;
  const texts = (target.detail?.evidence ?? []).filter(([from, is, text]) => from === source.id && is === kind && text);
  const steps = app.graph.slice.detail.writes.filter(
    (write) =>
      (write.job === source.id && write.node === target.id) ||
      (write.job === target.id && write.reads?.includes(source.id)),
  );
  const lines = [...texts.map((it) => it[2]), ...steps.map((it) => place(it.file, it.line, it.cell))];
  const absent = target.detail
    ? "No evidence is recorded."
    : app.waiting
      ? "Waiting for the kernel…"
      : "Select its target to see the evidence.";
  return (
    <>
      {[...new Set(lines.length ? lines : [absent])].map((text) => (
        <p key={text} class="place">
          {breakable(text)}
        </p>
      ))}
      {job && (
        <p class="place">
          by <Goto app={app} to={{ node: job.id, column: null }} />
        </p>
      )}
    </>
  );
}

/** How an export starts the clause that counts what it lacks of a step. */
const LEFT_OUT = "Left out of this export:";
const isOmission = (clause: string) => clause.startsWith(LEFT_OUT);
const predicates = (write: Write, joins: boolean) => [...new Set(write.filters)].filter((it) => isJoin(it) === joins);
const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

/** What shapes a step's rows and is in no predicate: its clauses, and columns such as those of a slicer or a GROUP BY. */
function otherShaping({ filters = [], clauses = [], row_columns = [] }: Write): string[] {
  const own = clauses.filter((it) => !isOmission(it));
  const said = new Set(wordsOf([...filters, ...own].join(" ")));
  const unsaid = new Set(row_columns.map((it) => it[1]).filter((name) => !wordsOf(name).every((it) => said.has(it))));
  return [...new Set(own), ...(unsaid.size ? [`by ${[...unsaid].join(", ")}`] : [])];
}

/** What decides the rows of some steps. Predicates that only match keys come later: they are many, and rarely the surprise. */
export function Filtered({ app, writes, own }: { app: AppState; writes: Write[]; own?: string }) {
  const nameOfNode = (id: string) => app.graph.nodes.get(id)?.name ?? id;
  const code = (text: string) => <code key={text}>{text}</code>;
  const warning = (text: string) => (
    <p key={text} class="place warn">
      {text}
    </p>
  );
  const joined = (write: Write) => {
    const tables = new Set(write.row_columns?.map(([node]) => nameOfNode(node)));
    const texts = predicates(write, true).map(code);
    if (!texts.length || tables.size < 2) return texts;
    return [...texts, <p key="tables" class="place">{`Tables: ${[...tables].join(", ")}`}</p>];
  };
  const sections: [string, (write: Write) => ComponentChildren[]][] = [
    ["Not shown", (write) => (write.clauses ?? []).filter(isOmission).map(warning)],
    ["Rows filtered by", (write) => predicates(write, false).map(code)],
    ["Joined on", joined],
    ["Also shapes the rows", (write) => otherShaping(write).map(code)],
  ];
  return sections.map(([title, lines], at) => {
    const items = writes.filter((write) => lines(write).length);
    const list = (heading?: string) => (
      <List key={title} title={heading} items={items} first={6}>
        {(write) => (
          <>
            {lines(write)}
            <p class="place">
              {write.node !== own && <>in {nameOfNode(write.node)}: </>}
              {breakable(place(write.file, write.line, write.cell))}
            </p>
          </>
        )}
      </List>
    );
    // The joins of a long path would fill many screens.
    if (at < 2 || writes.length <= LONG_PATH || !items.length) return list(title);
    return (
      <Fold key={title} title={`${title}: ${counted(items.length, "step")}`}>
        {list}
      </Fold>
    );
  });
}
