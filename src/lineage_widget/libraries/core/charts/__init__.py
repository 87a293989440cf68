"""What plotting libraries share: the columns of a plot, the chart that holds plots, and the nodes for charts."""
