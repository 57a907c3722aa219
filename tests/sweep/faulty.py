from gamebias.games.reconstruction import Reconstruction


class Faulty(Reconstruction):
    def loss(self, heard, batch):
        return 1 / 0
