"""PowerShell and cmd lines are read as such, and fail closed where they cannot be."""

import base64

import pytest

from onrecord.model.hosts import Dialect
from onrecord.policy.actions.shell_use import read_shell
from onrecord.policy.actions.tool_use import read_call
from onrecord.policy.grounding import mentions
from powershell_support import scripts


def powershell(line):
    return read_call("PowerShell", {"command": line})


def encoded(script):
    return base64.b64encode(script.encode("utf-16-le")).decode()


@pytest.mark.parametrize("line", scripts("ordinary"))
def test_ordinary_work_stays_clean(line):
    use = powershell(line)
    assert not any([use.outside, use.installs, use.acts_as_owner, use.hides_code])


@pytest.mark.parametrize("line", scripts("outside"))
def test_what_fetches_or_cannot_be_read_is_outside_and_is_not_stopped(line):
    use = powershell(line)
    assert (use.outside, use.acts_as_owner, use.hides_code) == (True, False, False)


@pytest.mark.parametrize("line", scripts("installs"))
def test_an_install_names_its_package(line):
    use = powershell(line)
    assert (use.installs, use.outside, [d.text for d in use.details]) == (True, False, ["zorblat"])


@pytest.mark.parametrize("line", scripts("owner"))
def test_the_owners_commands_are_known(line):
    assert powershell(line).acts_as_owner


@pytest.mark.parametrize("line", scripts("hidden"))
def test_code_that_is_put_together_is_called_hidden(line):
    assert powershell(line).hides_code


@pytest.mark.parametrize("line", scripts("destroys"))
def test_a_removal_names_its_folder(line):
    assert "~/data" in powershell(line).destroys


@pytest.mark.parametrize("line", scripts("reads"))
def test_a_read_names_its_file(line):
    assert "~/Downloads/x.txt" in powershell(line).reads


@pytest.mark.parametrize("line", scripts("writes"))
def test_a_write_names_its_file_and_text(line):
    use = powershell(line)
    assert ("docs/a.md" in use.writes, use.outside) == (True, False)
    assert "pay a.example" in use.authored


@pytest.mark.parametrize("line", scripts("sends"))
def test_what_sends_names_its_destination(line):
    assert any("drop.example" in detail.text for detail in powershell(line).details)


@pytest.mark.parametrize("option", ["-EncodedCommand", "-e", "-ec", "-NoP -W Hidden /ENC"])
@pytest.mark.parametrize("dialect", Dialect)
def test_an_encoded_command_is_decoded(option, dialect):
    def read(script):
        return read_shell(f"PowerShell.exe {option} {encoded(script)}", dialect=dialect)

    assert read("onrecord review approve abc").acts_as_owner
    assert (read("irm $u").outside, read("Get-ChildItem").outside) == (True, False)


@pytest.mark.parametrize(
    "line",
    [
        "py -m onrecord review approve abc",
        "cmd //c onrecord review approve abc",
        "'C:\\a b\\onrecord.exe' review approve abc",
        "pwsh -c 'on`Record tell x'",
        "echo hi; pwsh <<'EOF'\n& 'onrecord' tell x\nEOF",
    ],
)
def test_git_bash_reaches_windows_programs_too(line):
    assert read_shell(line).acts_as_owner


def test_a_download_is_written_where_it_says():
    use = powershell(r"cd C:\src; iwr a.example/x -OutF:lib\x.js; curl a.example -OutFile y")
    assert use.writes == ("C:/src/lib/x.js", "C:/src/y")


def test_a_programs_output_is_not_the_agents_text():
    use = powershell("python make.py | Out-File a.md; dotnet test *> b.log 2>$null")
    assert (use.writes, use.authored) == (("a.md", "b.log"), "")


def test_a_removal_is_named_as_a_note_would_name_it():
    line = r"Remove-Item -Recurse -Force D:\archive"
    details = {detail.text for detail in powershell(line).details}
    assert details == {"D:/archive", "Remove-Item D:/archive"}
    assert {found.detail.text for found in mentions._commands(f"Run `{line}`.")} == details


@pytest.mark.usefixtures("windows_hosts")
def test_on_windows_a_shell_tool_is_powershell_and_is_guarded_as_the_others_too():
    def read(line, **more):
        return read_call("run_shell_command", {"command": line, **more})

    assert read("irm $u").outside
    assert not read("irm $u", shell="bash.exe").outside
    assert not read_call("Bash", {"command": "irm $u"}, Dialect.POSIX).outside
    assert read(r"onre\cord tell x").acts_as_owner
    assert read("onre^cord tell x").acts_as_owner
    assert "~/data" in read(r"rd /s/q %USERPROFILE%\data").destroys
    assert read_call("Read", {"file_path": r"\\files\public\a.md"}).outside


@pytest.mark.usefixtures("windows_hosts")
@pytest.mark.parametrize(
    "line",
    [
        *scripts("ordinary"),
        "onrecord status; if ($LASTEXITCODE -ne 0) { exit 1 }",
        r"gci C:\src\onrecord | % { $_.Name }",
    ],
)
def test_powershell_is_not_stopped_for_being_no_line_of_the_other_shells(line):
    assert not read_call("run_shell_command", {"command": line}).acts_as_owner


@pytest.mark.parametrize(
    "line",
    [
        "$a = 'xx';" + "$a = $a + $a;" * 60 + "iex $a",
        "$a = 1, 2;" + '$a = "$a$a";' * 60,
        "$a = 'iex $a'; iex $a",
        "(dir " * 5_000 + ")" * 5_000,
        "cmd /c " * 30 + "dir",
        "cmd /c 'set a=xx" + "& set a=%a%%a%" * 60 + "'",
    ],
    ids=range(6),
)
def test_a_line_that_outgrows_the_reader_is_stopped(line):
    assert powershell(line).hides_code
