/** The entry of the page that `lineage-widget serve` gives. */
import { showServedPage } from "./pages/served";

void showServedPage();
