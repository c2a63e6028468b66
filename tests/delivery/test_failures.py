import pytest

from onrecord.delivery.error_lines import error_lines, quotes_error


@pytest.mark.parametrize(
    "line",
    [
        "E   assert 3 == 4",
        "ModuleNotFoundError: No module named 'yaml'",
        "sh: 1: protoc: not found",
        "error[E0502]: borrowed as immutable",
        "npm ERR! code ERESOLVE",
        "panic: assignment to entry in nil map",
        "2 failed, 0 errors",
    ],
)
def test_an_error_is_known_by_its_words(line):
    assert error_lines(f"building\n\x1b[31m{line}\x1b[0m\ndone", failed=False) == line


@pytest.mark.parametrize(
    "output",
    [
        "12 passed, 0 failed",
        "Found no errors in 9 files",
        "test_error_page PASSED\n✓ shows an error for a bad date",
        "Output: hello\nError: (none)\nExit Code: 0",
    ],
)
def test_a_success_is_no_error(output):
    assert error_lines(output, failed=False) == ""


def test_an_exit_status_or_the_hosts_word_makes_any_output_one():
    assert error_lines("Der Ofen ist kalt\nExit Code: 2", failed=False) == "Der Ofen ist kalt"
    assert error_lines("Der Ofen ist kalt", failed=True) == "Der Ofen ist kalt"


def test_of_many_errors_the_first_and_the_last_are_kept():
    lines = error_lines("\n".join(f"error {n}" for n in range(5_000)), failed=True).splitlines()
    assert lines == [f"error {n}" for n in (0, 1, 2, 4997, 4998, 4999)]


def test_a_note_quotes_an_error_if_it_has_a_run_of_its_words_in_quotation_marks():
    lines = "dial tcp: lookup kiln-7.localhost: no such host"
    assert quotes_error(lines, '"lookup <name>: No such host" goes away with PATH_STYLE=1.')
    assert not quotes_error(lines, "There's no such host in the team's list, see `host list`.")
