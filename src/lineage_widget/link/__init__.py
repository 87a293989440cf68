"""From Inputs to a Graph: combine files, resolve names, bind columns, assemble nodes and edges, apply edits."""
