/** The strip above a graph that has parts: the way back from what is open, and the shelves. */
import { nameOf } from "../graph/graph";
import type { Part } from "../graph/parts";
import { counted, number } from "../layout/text";
import type { AppState } from "../state";

export function Trail({ app }: { app: AppState }) {
  const { graph, scene, view } = app;
  const { opened } = scene;
  const focus = graph.find(view.focus);
  const node = graph.nodes.get(focus?.node ?? "");
  const hasMap = graph.parts.some((part) => !part.shelf);
  if (focus ? !hasMap : !graph.parts.length) return null;
  const parts = (focus ? graph.parts[node?.part ?? -1] : opened?.part)?.trail ?? [];
  const crumbs: [string, Part?][] = [
    [hasMap ? "All parts" : "All tables"],
    ...parts.map((it): [string, Part] => [it.name, it]),
  ];
  if (focus && node) crumbs.push([nameOf({ ...focus, node: node.name })]);
  const shelves = focus || opened ? [] : graph.parts.filter((part) => part.shelf);
  return (
    <nav class="trail" aria-label="Parts">
      {crumbs.map(([name, part], at) =>
        at < crumbs.length - 1 ? (
          <>
            <button type="button" onClick={() => app.openPart(part)}>
              {name}
            </button>
            <span class="crumb">›</span>
          </>
        ) : (
          <b key={at} aria-current="location">
            {name}
          </b>
        ),
      )}
      {opened && scene.cards.some((card) => card.group && opened.inside.has(card.id)) && (
        <button type="button" class="link" onClick={() => app.showOf(opened.part.id, Number.POSITIVE_INFINITY)}>
          Show all {number(opened.part.count)}
        </button>
      )}
      <span class="spacer" />
      {shelves.map((part) => (
        <button key={part.id} type="button" class="shelf" onClick={() => app.openPart(part)}>
          {part.name}: {part.about}
          {part.gaps && <span class="warn"> · {counted(part.gaps, "gap")}</span>}
        </button>
      ))}
    </nav>
  );
}
