/** Small pieces that the pane's tabs share. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { KIND_ICONS } from "../generated/theme";
import type { Write } from "../generated/wire";
import { type Edge, nameOf, type Target, type Written } from "../graph/graph";
import { isJoin } from "../graph/path";
import { ICONS, Icon, IconButton } from "../icon";
import { number } from "../layout/text";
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
export function List<T>(props: { title?: string; items: T[]; children(item: T): ComponentChildren }) {
  const { title, items, children } = props;
  const [count, setCount] = useState(FIRST);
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

/** A name may break after each slash, colon and dot, except before a file's suffix. */
export const breakable = (name: string) =>
  name.length <= ONE_LINE
    ? name
    : name.split(/(?<=[/:])|(?<=\.)(?!(?:py|sql|csv|json|ipynb)\b)/).flatMap((part) => [part, <wbr key={part} />]);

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

/** The predicates of some steps. Those that only match keys come last: they are many, and rarely the surprise. */
export function Filtered({ app, writes, own }: { app: AppState; writes: Write[]; own?: string }) {
  return ["Rows filtered by", "Joined on"].map((title, joins) => {
    const tests = (write: Write) => [...new Set(write.filters)].filter((text) => isJoin(text) === Boolean(joins));
    return (
      <List key={title} title={title} items={writes.filter((write) => tests(write).length)}>
        {(write) => (
          <>
            {tests(write).map((text) => (
              <code key={text}>{text}</code>
            ))}
            <p class="place">
              {write.node !== own && <>in {app.graph.nodes.get(write.node)?.name ?? write.node}: </>}
              {breakable(place(write.file, write.line, write.cell))}
            </p>
          </>
        )}
      </List>
    );
  });
}
