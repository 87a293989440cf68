"""From text to tokens, and from tokens to statements, branches, loops and routines."""
