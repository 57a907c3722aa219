"""The step, the loop over phases, the players and their evaluation. It never touches the disk."""
