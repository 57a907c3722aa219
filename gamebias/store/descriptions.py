"""description.json: a study's question, its source and its sentences about conditions."""

import json
from pathlib import Path

from gamebias.errors import GamebiasError
from gamebias.files import write_text
from gamebias.store.damage import reading
from gamebias.study_description import Description

DESCRIPTION = "description.json"


def read_description(study: Path) -> Description:
    if not (path := study / DESCRIPTION).exists():
        return Description()
    with reading(path):
        data = json.loads(path.read_bytes())
        if not isinstance(data, dict):
            raise ValueError("it holds no keys")
        try:
            return Description.of(data)
        except GamebiasError as error:
            raise ValueError(str(error)) from error


def store_description(study: Path, asked: Description) -> None:
    """The latest launch's words replace the stored ones."""
    stored = read_description(study)
    if (description := stored.updated(asked)) != stored:
        text = json.dumps(description.to_dict(), indent=1, ensure_ascii=False)
        write_text(study / DESCRIPTION, text + "\n")
