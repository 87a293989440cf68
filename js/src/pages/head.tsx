/** The top of a page that stands alone: what it shows, of which project and day, and the reader's switches. */
import type { ComponentChildren } from "preact";
import type { HeadProps } from "../app";
import { IconButton } from "../icon";
import { Switch } from "../panels/menu";
import { breakable } from "../panels/parts";

const MOON = "M13.5 9.5A6 6 0 0 1 6.5 2.5a6 6 0 1 0 7 7z";
const SUN = "M8 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1";

export interface Heading {
  title: string;
  /** The project, its commit and the date. */
  stamp: string;
}

interface Props extends HeadProps, Heading {
  /** How to read the page. */
  guide?: string;
  problem?: string | null;
  children?: ComponentChildren;
}

export function Head({ app, dark, hasPane, title, stamp, guide, problem, children }: Props) {
  return (
    <header class="masthead">
      <div class="titles">
        <h1>{breakable(title)}</h1>
        <p class="stamp">{stamp}</p>
      </div>
      {children}
      <IconButton
        d={dark ? SUN : MOON}
        label={dark ? "Light theme" : "Dark theme"}
        onClick={() => app.backend.update({ theme: dark ? "light" : "dark" })}
      />
      {guide && <p class="guide">{guide}</p>}
      {problem && (
        <p class="caution" role="alert">
          {problem}
        </p>
      )}
      {app.selected && (
        <Switch
          label="Show"
          value={hasPane ? "story" : "diagram"}
          choices={["story", "diagram"]}
          onChange={(it) => app.setPanel(it === "story" ? null : { is: "closed" })}
        />
      )}
    </header>
  );
}
