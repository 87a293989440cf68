"""The activities of pipelines, which Fabric, Azure Data Factory and Synapse share."""
