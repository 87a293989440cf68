"""Files as readers see them: folders and zips, their text, JSON and YAML, and `lineage.yml`. It knows no format."""
