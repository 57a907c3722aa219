"""`compile=true`: a whole step as one graph, with its backward pass and Adam's update."""
