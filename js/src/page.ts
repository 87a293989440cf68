/** The entry of a saved page, and of a notebook's `html` output. */
import { showSavedPage } from "./pages/saved";

void showSavedPage();
