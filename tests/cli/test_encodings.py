"""On Windows, a pipe or a file has a code page such as cp1252."""

import io
import sys
from types import SimpleNamespace

import pytest

from gamebias.cli import COMMANDS, main


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_any_character_can_be_printed(monkeypatch, command, encoding):
    speaker = SimpleNamespace(main=lambda argv: print("1−MSE: −0.5 × café 猫", end="", flush=True))
    monkeypatch.setitem(sys.modules, f"gamebias.cli.{command}", speaker)
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), encoding))
    main([command])
    assert pipe.buffer.getvalue().decode("utf-8") == "1−MSE: −0.5 × café 猫"
