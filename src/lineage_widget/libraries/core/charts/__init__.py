"""What plotting libraries share: the columns of a plot, and the chart that holds plots."""
