"""The one training loop, and the run that takes it through training and transfer."""
