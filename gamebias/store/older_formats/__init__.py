"""How formats 1 and 2 differ from today's, as functions of plain data.

| Module | Reads |
|---|---|
| `settings` | A config.yaml or a transfer that lacks newer keys, and release 1's study names |
| `checkpoints` | Format 1's one pair of players and its one Adam |
| `languages` | A language.csv that marks no copies, and in format 1 numbers no items |
| `code_versions` | Which version of a user's own code made a run of format 1 or 2 |
| `code_digests` | Today's code, digested as format 2 did, to compare with those versions |

A field that an older run.json lacks has a default in `store.record`.
"""
