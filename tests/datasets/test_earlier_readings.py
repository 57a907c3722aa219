"""A file that release 2 read in another way gives its data again with an option, and so its id."""

import pytest

from gamebias.datasets.features import features
from gamebias.datasets.table import table
from gamebias.defaults import content_options, reading_options, target_of

pytestmark = pytest.mark.filterwarnings("ignore::gamebias.errors.GamebiasWarning")

ROWS = [f"{'abc'[i % 3]},{'xyz'[i // 3]}\n" for i in range(9)]
NAMED = "name,p,q,split\n" + "".join(f"n{i},{row[:3]},train\n" for i, row in enumerate(ROWS))
VECTORS = "id,f,g\n" + "".join(f"{i},0.{i + 1},-0.{9 - i}\n" for i in range(9))
WORDS = "3 2\nant 0.1 0.2\nbee 0.3 0.4\ncow 0.5 0.6\n"
CASES = [
    (table, NAMED, {"columns": ["name", "p", "q", "split"]}, "e74da73c263bbf3e"),
    (table, "p,q\n" + "".join(ROWS) + "A,x\n", {"spellings": "keep"}, "40d6c4aaf69cdcdd"),
    (table, "p,q\nu,v\n" + "".join(ROWS), {"all_rows": True}, "21f441f1e10b2459"),
    (features, VECTORS, {"features": ["all"]}, "c2779fd4f1e6e932"),
    (features, WORDS, {"header": True, "separator": "space"}, "932f4fe4a550c33f"),
]


@pytest.mark.parametrize(("read", "text", "options", "content"), CASES)
def test_an_option_gives_the_content_of_release_2(tmp_path, read, text, options, content):
    (tmp_path / "a.txt").write_text(text)
    assert read(path=tmp_path / "a.txt", **options).content == content
    assert set(options) <= {*reading_options(target_of(read)), *content_options(target_of(read))}
