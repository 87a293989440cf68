"""The pipelines of Fabric, Data Factory and Synapse: their expressions, and the order of their activities."""
