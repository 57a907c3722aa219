_target_: gamebias.games.dialogue.Dialogue
rounds: 2
asked: 2
memory: true
question_vocab_size: 3
layers: 3
