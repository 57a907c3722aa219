"""From run folders to tables of numbers. `report` has the prose and the figures."""
