"""From text to tokens, statements and trees."""
