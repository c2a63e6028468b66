"""The syntax tree of a PowerShell script."""

from enum import Enum, auto
from typing import NamedTuple


class UnreadableScriptError(Exception):
    """A script has a syntax error, or more in it than the reader can follow."""


class Syntax(Enum):
    """The kinds of node, each with what its `text` and `parts` hold."""

    TEXT = auto()  # a literal
    PARAMETER = auto()  # `-Name` without quotes; its value, if a colon joins one to it
    VARIABLE = auto()  # the name
    SPLAT = auto()  # the name after `@`
    JOINED = auto()  # the pieces of a string or word with variables in it
    LIST = auto()  # arguments with commas between them
    GROUP = auto()  # statements that run here
    BLOCK = auto()  # statements that may run, here or later
    TABLE = auto()  # keys and values in turn
    TYPE = auto()  # the name between the brackets
    PROPERTY = auto()  # the name, or "" if it is computed; the object
    METHOD = auto()  # the name, likewise; the object and the arguments
    INDEX = auto()  # the object and the index
    OPERATOR = auto()
    EXPRESSION = auto()  # operands and operators as written, with no precedence
    REDIRECTION = auto()  # the file
    CALL = auto()  # the command's name and its arguments
    PIPELINE = auto()  # its elements, each followed by its redirections
    ASSIGNMENT = auto()  # the operator; the target and the statement
    LOOP = auto()  # the variable; what it goes through, and the body
    FUNCTION = auto()  # the name; the parameters and the body


class ScriptNode(NamedTuple):
    """One part of a script."""

    kind: Syntax
    text: str = ""
    parts: tuple["ScriptNode", ...] = ()
