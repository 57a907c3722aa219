"""From a command line to finished runs: `composing` makes the configs, `launching` runs them."""
