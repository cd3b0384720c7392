import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocready.errors import InputError
from rocready.verify.comparing import Comparison, Difference, read_expected


@pytest.mark.parametrize(
    ("wanted", "found", "difference"),
    [
        ("a\nb\n", "a \r\nb", None),
        ("a\nb\n", "a\nc\n", Difference(2, "b", "c")),
        ("a\nb\n", "a\n", Difference(2, "b", None)),
        ("a\n", "a\n\nb\n", Difference(2, None, "")),
        ("a\n", "", Difference(1, "a", None)),
        ("1.0\n", "1.00\n", Difference(1, "1.0", "1.00")),
    ],
)
def test_the_first_difference(wanted, found, difference):
    assert Comparison().first_difference(wanted, found) == difference


@pytest.mark.parametrize(
    ("wanted", "found", "same"),
    [
        ("x=1000.0,", "x=1000.9,", True),
        ("x=1000.0", "x=1001.1", False),
        ("[ 0.0000  2]", "[-0.0001  2]", True),
        ("1e-3ms", "0.0011ms", True),
        ("1 ok", "1.0001 ok", True),
        ("sum 100000", "sum 100001", False),
        ("a 1.0", "b 1.0", False),
        ("1.0", "nan", False),
        ("1.0 2.0", "1.0", False),
        ("id 12e45f", "id 12e45a", False),
    ],
)
def test_tolerance(wanted, found, same):
    assert (Comparison(tolerance=1e-3).first_difference(wanted, found) is None) == same


def test_ignored_lines_keep_the_numbers_of_the_others():
    comparison = Comparison(ignore=[r"ms$", "^Device"])
    assert comparison.first_difference("3 ms\nok\n", "Device 0\n9 ms\nno\n") == Difference(3, "ok", "no")


def test_a_long_line_is_shown_where_it_differs():
    text = Difference(1, "x" * 1000 + "left", "x" * 1000 + "right").describe("a", "b")
    assert "left" in text and "right" in text and len(text) < 300


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_expected_files_as_editors_and_shells_save_them(tmp_path, encoding):
    (tmp_path / "expected").write_bytes("größe 1\r\n\r\n".encode(encoding))
    assert Comparison().first_difference(read_expected(tmp_path / "expected"), "größe 1\n") is None


@pytest.mark.parametrize("options", [{"tolerance": -1}, {"tolerance": float("nan")}, {"ignore": ["("]}])
def test_bad_options(options):
    with pytest.raises(InputError):
        Comparison(**options)


@given(st.text("ab1.e- \n"), st.text("ab1.e- \n"), st.sampled_from([0, 0.1]))
def test_the_verdict_does_not_depend_on_the_order(one, other, tolerance):
    compare = Comparison(tolerance).first_difference
    assert compare(one, one) is None
    assert (compare(one, other) is None) == (compare(other, one) is None)
    assert compare(one, one + "\nmore") is not None


def test_a_no_break_space_is_shown():
    assert "a\\xa0b" in Comparison().first_difference("a\xa0b", "a b").describe("expected", "found")
