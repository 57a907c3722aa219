"""From configs to finished runs: check them, then train them through a Hydra launcher."""
