"""The PowerShell parser finds the commands and words that PowerShell's own parser does."""

import json
import random
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.language.powershell.parser import parse
from onrecord.language.powershell.tree import Syntax, UnreadableScriptError
from onrecord.model.hosts import Dialect
from onrecord.policy.actions.shell_use import read_shell
from powershell_support import SECTIONS, scripts

# It only parses. For each script: its commands' words and its redirections, or null on an error.
ORACLE = """
using namespace System.Management.Automation.Language
using namespace System.Linq.Expressions
function Show($e) {
    if ($e -is [CommandParameterAst]) { if ($e.Argument) { '?' } else { '-' + $e.ParameterName } }
    elseif ($e -is [StringConstantExpressionAst]) { $e.Value }
    elseif ($e -is [ConstantExpressionAst]) { $e.Extent.Text }
    else { '?' }
}
# A predicate in PowerShell itself would take most of the time.
$node = [Expression]::Parameter([Ast])
$yes = [Expression]::Constant($true)
$any = [Expression]::Lambda([Func[Ast, bool]], $yes, [ParameterExpression[]]$node).Compile()
$found = foreach ($script in [IO.File]::ReadAllText($args[0]) | ConvertFrom-Json) {
    $errors = $null
    $tree = [Parser]::ParseInput($script, [ref]$null, [ref]$errors)
    $lines = [Collections.Generic.List[string]]::new()
    foreach ($node in $tree.FindAll($any, $true)) {
        if ($node -is [CommandAst]) {
            $lines.Add(@(foreach ($each in $node.CommandElements) { Show $each }) -join "`0")
        }
        if ($node -is [FileRedirectionAst]) { $lines.Add('>' + (Show $node.Location)) }
    }
    @{ valid = -not $errors; lines = $lines }
}
ConvertTo-Json @($found) -Depth 3 -EscapeHandling EscapeNonAscii
"""
SCRIPTS = [script for section in SECTIONS for script in scripts(section)]
MARKS = [
    *"'\"`$(){}[];|&#@,.:<>=-\n\r ‘”–\xa0",
    "$(",
    "@(",
    "<#",
    "#>",
    "@'\n",
    "\n'@",
    " irm x ",
    "&&",
]


def shown(node):
    if node.kind is Syntax.PARAMETER and not node.parts:
        return f"-{node.text}"
    return node.text if node.kind is Syntax.TEXT else "?"


def lines_of(node):
    if node.kind is Syntax.CALL:
        yield "\0".join(map(shown, node.parts))
    elif node.kind is Syntax.REDIRECTION:
        yield f">{shown(node.parts[0])}"
    for part in node.parts:
        yield from lines_of(part)


def ours(script):
    try:
        return sorted(lines_of(parse(script)))
    except UnreadableScriptError:
        return None


@pytest.fixture
def theirs(pwsh, tmp_path):
    def ask(asked):
        (tmp_path / "oracle.ps1").write_text(ORACLE, encoding="utf-8")
        (tmp_path / "asked.json").write_text(json.dumps(asked), encoding="utf-8")
        command = [pwsh, "-NoProfile", "-File", tmp_path / "oracle.ps1", tmp_path / "asked.json"]
        found = json.loads(subprocess.check_output(command, timeout=120))
        return [sorted(each["lines"]) if each["valid"] else None for each in found]

    return ask


def test_the_words_are_those_that_powershell_finds(theirs):
    # A class is not read, and after `--%` PowerShell leaves the words unsplit.
    asked = [s for s in SCRIPTS if not s.startswith(("class", "enum", "using")) and "--%" not in s]
    answers = zip(asked, theirs(asked), strict=True)
    assert [
        (script, ours(script), lines) for script, lines in answers if ours(script) != lines
    ] == []


def test_no_command_is_missed_in_a_script_with_stray_marks(theirs):
    def changed(script):
        for _ in range(random.randint(1, 3)):
            at = random.randrange(len(script) + 1)
            script = script[:at] + random.choice(MARKS) + script[at + random.randint(0, 1) :]
        return script

    def names(lines):
        return {line.partition("\0")[0] for line in lines}

    asked = [changed(random.choice(SCRIPTS)) for _ in range(4_000)]
    answers = zip(asked, map(ours, asked), theirs(asked), strict=True)
    both = [(s, names(a), names(b)) for s, a, b in answers if a is not None and b is not None]
    assert len(both) > 1_000
    assert [(script, real - found) for script, found, real in both if real - found] == []


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*MARKS, *" ".join(SCRIPTS[::7]).split()]), max_size=12))
def test_any_text_can_be_judged(pieces):
    for dialect in (Dialect.POWERSHELL, Dialect.CMD):
        assert read_shell(line := "".join(pieces), dialect=dialect).command == line
