"""From a command line to finished runs: compose, plan, then execute through a Hydra launcher."""
