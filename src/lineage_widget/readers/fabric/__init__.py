"""A Microsoft Fabric workspace as Git exports it: its warehouses, shortcuts, pipelines and dataflows."""
