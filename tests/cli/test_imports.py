import subprocess
import sys
from pathlib import Path

STUDY = Path(__file__).parents[1] / "stored/format-1"
SCRIPT = """
import contextlib, sys
from gamebias.cli import main
study, language, out = sys.argv[1:]
for command in (["--help"], ["launch", "--help"], ["transfer", "--help"]):
    with contextlib.suppress(SystemExit):
        main(command)
for command in (["status", study], ["measure", language], ["report", study, "--out", out]):
    assert main(command) == 0
assert "torch" not in sys.modules
"""


def test_reading_commands_never_import_torch(tmp_path):
    language = next(STUDY.glob("*/seed-0/language.csv"))
    command = [sys.executable, "-c", SCRIPT, STUDY, language, tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "1 done, 1 interrupted" in result.stdout
