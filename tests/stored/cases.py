"""The small runs whose numbers are pinned: every game, agent and channel, and their options."""

SMALL = [
    "dataset.values=4",
    "train.epochs=4",
    "train.batch_size=20",
    "train.eval_every=1",
    "train.lr=0.01",
    "agent.hidden_size=8",
    "transfer.epochs=2",
    "transfer.batch_size=20",
    "transfer.eval_every=1",
    "transfer.lr=0.01",
    "transfer.hidden_size=8",
    "seed=3",
]
SPRITES = ["dataset=sprites", "dataset.size=16", "dataset.colours=3", "dataset.positions=2"]

CASES = {
    "referential": [],
    "reconstruction": ["game=reconstruction", "channel.decay=0.8"],
    "contrastive": ["game=contrastive", "agent=rnn", "transfer.games=[contrastive]"],
    "classification": ["game=classification", "agent=gru", "transfer.games=[classification]"],
    "transformer": ["agent=transformer", "game.candidates=5", "game.redraw=false"],
    "straight_through": ["channel=straight_through", "game.distractors=hard", "agent.layers=2"],
    "reinforce": ["channel=reinforce", "game=reconstruction", "split=combinations"],
    "reinforce-eos": ["channel=reinforce", "channel.eos=true", "channel.length_cost=0.01"],
    "gumbel-eos-noise": ["channel.eos=true", "channel.noise=0.2", "agent=gru"],
    "images": [*SPRITES, "game=classification", "transfer.games=[classification]"],
}
# How many times a run asks whether to stop before it is stopped: within an epoch of training, at
# the end of one, and within a transfer.
STOPS = {"midway": 6, "between": 8, "transfer": 22}


def words(case, folder):
    given = {word.partition("=")[0] for word in CASES[case]}
    given |= {"dataset.values"} if "dataset" in given else set()
    defaults = [word for word in SMALL if word.partition("=")[0] not in given]
    return [*CASES[case], *defaults, f"output_dir={folder}", f"study={case}"]
