"""From overrides and YAML files to one checked config for each run. Nothing here trains."""
