"""A user's own game, which a stored study names. Any change to its code makes it another game."""

from gamebias.games.reconstruction import Reconstruction


class Doubled(Reconstruction):
    def loss(self, heard, batch):
        return 2 * super().loss(heard, batch)
