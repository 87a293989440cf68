/** In the footer: what the cards of a folded path stand for. */
import { ALL } from "../layout/folded";
import { counted } from "../layout/text";
import type { AppState } from "../state";

export function FoldNote({ app }: { app: AppState }) {
  const { cards, count, folded } = app.scene;
  const isFolded = cards.length < count;
  const tables = counted(count, "table");
  return (
    <>
      <span class="size">{isFolded ? `${counted(cards.length, "card")} stand for ${tables}.` : tables}</span>
      {isFolded && (
        <button type="button" class="link" onClick={() => app.unfold([ALL])}>
          Unfold all
        </button>
      )}
      {app.explored.unfolded?.of === folded?.of && (
        <button type="button" class="link" onClick={() => app.unfold(null)}>
          Fold again
        </button>
      )}
    </>
  );
}
