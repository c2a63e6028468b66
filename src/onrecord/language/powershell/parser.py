"""Parses a PowerShell script into statements, commands and expressions.

It runs nothing, and it raises an error rather than guess. Classes and `using` are not read.
"""

import re

from onrecord.language.powershell.tree import ScriptNode, Syntax, UnreadableScriptError
from onrecord.language.powershell.words import DASH, DOUBLE, SINGLE, WORD_END, WordScanner

_DEEPEST = 40
_NUMBER = r"(?i:(?:0x[0-9a-f]+|\d+(?:\.\d+)?(?:e[+-]?\d+)?|\.\d+)[dlu]?(?:[kmgtp]b)?)"
_EXPRESSION = rf"[$(@{{\[!+,{DASH}{SINGLE}{DOUBLE}]|{_NUMBER}(?:[{WORD_END}*/%+>\]-]|\.\.|\Z)"
_WORD_OPERATOR = (
    "(?i:[ci]?(?:eq|ne|[gl][et]|(?:not)?(?:like|match|contains|in)|replace|split)"
    "|b?(?:and|x?or|not)|join|is(?:not)?|as|f|sh[lr])(?![A-Za-z])"
)
_UNARY = "-(?:b?not|[ci]?split|join)"
_ODD_NAME = r"[<>\]=]"
_OPERATOR = rf"[{DASH}]{_WORD_OPERATOR}|\.\.|\?\?(?!=)|[{DASH}+*/%](?!=)|[!,?:]"
_ASSIGNING = rf"(?:[{DASH}+*/%]|\?\?)?="
_REDIRECTION = r"[1-6*]?>(?:(&[12])|>?)"
_END = r"[\r\n;|&)}]|\Z"
_CLAUSE = r"(?:{})(?=\s*[({{]|\s+[\[#<])"
_OPENING = "(?i)" + _CLAUSE.format("if|while|until|for|do|try|trap|param|begin|process|end|clean")
_FOLLOWING = "(?i)" + _CLAUSE.format("elseif|else|catch|finally")
_UNREAD = r"(?i)(?:class|enum|using|data|workflow|configuration|dynamicparam)\s"


def parse(script: str) -> ScriptNode:
    """Return a script's tree, or raise `UnreadableScriptError`."""
    return _Parser(script).script()


class _Parser(WordScanner):
    """A recursive-descent parser, with a method for each part of the grammar."""

    _depth = 0

    def script(self) -> ScriptNode:
        return ScriptNode(Syntax.GROUP, parts=self._statements(r"\Z"))

    def _statements(self, closer: str) -> tuple[ScriptNode, ...]:
        found: list[ScriptNode] = []
        while not self._closes(closer):
            found.append(self._statement())
            self._skip()
            self._take(r"&&|\|\||&")
        return tuple(found)

    def _closes(self, closer: str) -> bool:
        """Pass over what separates statements, and take the closer if it comes next."""
        self._skip(lines=True)
        while self._take(";"):
            self._skip(lines=True)
        return self._take(closer) is not None

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise UnreadableScriptError

    def _statement(self) -> ScriptNode:
        self._descend()
        self._skip(lines=True)
        self._take(r"(?i):\w+\s+(?=(?:do|for|foreach|switch|while)\s*[({])")
        statement = self._keyword_statement() or self._pipeline()
        self._depth -= 1
        return statement

    def _keyword_statement(self) -> ScriptNode | None:
        if self._sees(_UNREAD):
            raise UnreadableScriptError
        if self._take(_OPENING):
            parts = self._clause()
            while self._take_after_lines(_FOLLOWING):
                parts += self._clause()
            return ScriptNode(Syntax.BLOCK, parts=parts)
        if loop := self._take(r"(?i)foreach\s*\(\s*\$(\w+)\s+in\b"):
            items = ScriptNode(Syntax.GROUP, parts=self._statements(r"\)"))
            return ScriptNode(Syntax.LOOP, loop[1], (items, *self._clause()))
        if function := self._take(r"(?i)(?:function|filter)\s+([\w:.-]+)"):
            return ScriptNode(Syntax.FUNCTION, function[1], self._clause())
        if self._take(r"(?i)switch(?:\s+-(?!f)\w+)*\s*\("):
            return self._switch()
        if self._take(r"(?i)(?:break|continue)(?:[ \t]+\w+)?(?![^\s;}])"):
            return ScriptNode(Syntax.GROUP)
        if self._take(rf"(?i)(?:return|throw|exit)(?![^{WORD_END}])"):
            self._skip()
            return ScriptNode(Syntax.GROUP) if self._sees(r"[\r\n;)}]|\Z") else self._statement()
        return None

    def _clause(self) -> tuple[ScriptNode, ...]:
        """Read what follows a keyword: types, a condition and a body, each if it is there."""
        parts = []
        while self._take_after_lines(r",?\s*\[[\w.]+\]"):
            pass
        if self._take_after_lines(r"\("):
            parts.append(ScriptNode(Syntax.GROUP, "condition", self._statements(r"\)")))
        if self._take_after_lines(r"\{"):
            parts.append(ScriptNode(Syntax.BLOCK, parts=self._statements(r"\}")))
        return tuple(parts)

    def _switch(self) -> ScriptNode:
        """Read a `switch`, which is a loop with `$_` for its variable."""
        parts = [ScriptNode(Syntax.GROUP, parts=self._statements(r"\)"))]
        self._skip(lines=True)
        self._need(r"\{")
        while not self._closes(r"\}"):
            parts.append(self._argument())
        return ScriptNode(Syntax.LOOP, "_", tuple(parts))

    def _pipeline(self) -> ScriptNode:
        if self._sees(_EXPRESSION):
            parts = [self._expression()]
            if operator := self._take(_ASSIGNING):
                return ScriptNode(Syntax.ASSIGNMENT, operator[0], (parts[0], self._statement()))
            while self._sees(_REDIRECTION):
                parts += self._redirection()
            if not self._sees(_END):
                raise UnreadableScriptError
        else:
            parts = self._call()
        while self._take_after_lines(r"\|(?!\|)"):
            self._skip(lines=True)
            parts += self._call()
        return ScriptNode(Syntax.PIPELINE, parts=tuple(parts))

    def _call(self) -> list[ScriptNode]:
        """Read a command, and return it and its redirections."""
        if self._take(rf"&(?!&)|\.(?=[\s$({{{SINGLE}{DOUBLE}])"):
            self._skip()
            name = None if self._sees(_ODD_NAME) else self._argument()
        else:
            name = None if self._sees(_ODD_NAME) else self._word()
            name = name if name and name.kind is Syntax.TEXT else None
        if name is None:
            raise UnreadableScriptError
        words = [name]
        redirections: list[ScriptNode] = []
        self._skip()
        while not self._sees(_END):
            if self._sees(_REDIRECTION):
                redirections += self._redirection()
            elif rest := self._take(r'--%((?:[^\r\n|"]|"[^"\r\n]*"?)*+)'):
                plain = re.findall(r'(?:[^\s"]|"[^"]*"?)+', rest[1])
                words += (ScriptNode(Syntax.TEXT, word.replace('"', "")) for word in plain)
            else:
                words.append(self._parameter() or self._arguments())
            self._skip()
        return [ScriptNode(Syntax.CALL, parts=tuple(words)), *redirections]

    def _redirection(self) -> list[ScriptNode]:
        merges = self._need(_REDIRECTION)[1]
        self._skip()
        if not merges and self._sees(rf"{_ODD_NAME}|\.[${SINGLE}{DOUBLE}]"):
            raise UnreadableScriptError
        found = [] if merges else [ScriptNode(Syntax.REDIRECTION, parts=(self._argument(),))]
        self._skip()
        return found

    def _parameter(self) -> ScriptNode | None:
        found = self._take(rf"[{DASH}]([^\W\d][\w-]*)(?:(:)|(?![^{WORD_END}]))")
        if not found:
            return None
        self._skip()
        return ScriptNode(Syntax.PARAMETER, found[1], (self._arguments(),) if found[2] else ())

    def _arguments(self) -> ScriptNode:
        """Read an argument, or several with commas between them."""
        self._take(",")
        items = [self._argument()]
        while self._take(r"[^\S\r\n]*,"):
            self._skip(lines=True)
            items.append(self._argument())
        return items[0] if len(items) == 1 else ScriptNode(Syntax.LIST, parts=tuple(items))

    def _argument(self) -> ScriptNode:
        if self._sees("<"):
            raise UnreadableScriptError
        if splat := self._take(rf"@(\w+)(?![^{WORD_END}])"):
            return ScriptNode(Syntax.SPLAT, splat[1])
        start = self._at
        if self._variable() and not self._sees(rf"[{WORD_END}\[>]|\.[\w$({SINGLE}{DOUBLE}]|::|\Z"):
            self._at = start
            return self._word()  # such as $HOME\notes
        self._at = start
        value = self._value()
        return self._members(value) if value else self._word()

    def _value(self) -> ScriptNode | None:
        """Read what stands for a value both as an argument and in an expression."""
        if self._take(r"[$@]?\("):
            return ScriptNode(Syntax.GROUP, parts=self._statements(r"\)"))
        if self._take(r"\{"):
            return ScriptNode(Syntax.BLOCK, parts=self._statements(r"\}"))
        if self._take(r"@\{"):
            return self._table()
        return self._variable() or self._string()

    def _table(self) -> ScriptNode:
        self._descend()
        parts = []
        while not self._closes(r"\}"):
            name = self._take(r"\w+")
            parts.append(ScriptNode(Syntax.TEXT, name[0]) if name else self._operand())
            self._skip()
            self._need("=")
            parts.append(self._statement())
        self._depth -= 1
        return ScriptNode(Syntax.TABLE, parts=tuple(parts))

    def _expression(self, *, commas: bool = True) -> ScriptNode:
        self._descend()
        parts: list[ScriptNode] = []
        while commas or not self._sees(","):
            after_operand = parts and parts[-1].kind is not Syntax.OPERATOR
            if after_operand and self._sees(rf"{_END}|\]|{_ASSIGNING}|{_REDIRECTION}"):
                break
            if operator := self._take(_OPERATOR):
                name = re.sub(f"[{DASH}]", "-", operator[0].lower())
                if not parts and name[1:].isalpha() and not re.fullmatch(_UNARY, name):
                    raise UnreadableScriptError  # PowerShell takes it for a command's name
                parts.append(ScriptNode(Syntax.OPERATOR, name))
            elif after_operand and parts[-1].kind is not Syntax.TYPE:
                raise UnreadableScriptError
            else:
                parts.append(self._operand())
            self._skip(lines=operator is not None)
        self._depth -= 1
        return parts[0] if len(parts) == 1 else ScriptNode(Syntax.EXPRESSION, parts=tuple(parts))

    def _operand(self) -> ScriptNode:
        if number := self._take(_NUMBER):
            return ScriptNode(Syntax.TEXT, number[0])
        # An attribute's arguments could hold code, so only plain ones are accepted.
        name = r"\[([\w.+`]+)(?:\[[\w.,\[\] ]*?\]|\((?:[^(){}]*)\))?\](?!\])"
        if cast := self._take(name):
            found = ScriptNode(Syntax.TYPE, cast[1])
            return self._members(found) if self._sees(r"::|\.\w") else found
        if not (value := self._value()):
            raise UnreadableScriptError
        value = self._members(value)
        self._take(r"\+\+|--(?!\w)")
        return value

    def _members(self, value: ScriptNode) -> ScriptNode:
        """Read the properties, method calls and indexes that directly follow a value."""
        for _ in range(_DEEPEST):
            if self._take(r"\["):
                self._skip(lines=True)
                value = ScriptNode(Syntax.INDEX, parts=(value, self._expression()))
                self._need(r"\]")
            elif member := self._take(rf"(?:\??\.|::)(?:(\w+)|(?=[$({SINGLE}{DOUBLE}]))"):
                value = self._member(value, member[1] or "")
            else:
                return value
        raise UnreadableScriptError

    def _member(self, target: ScriptNode, name: str) -> ScriptNode:
        parts = [target]
        if not name and (computed := self._value()):
            parts.append(computed)
        if self._take(r"\{"):
            parts.append(ScriptNode(Syntax.BLOCK, parts=self._statements(r"\}")))
        elif self._take(r"\("):
            while not self._take_after_lines(r"\)"):
                self._take_after_lines(",")
                self._skip(lines=True)
                parts.append(self._expression(commas=False))
                if not parts[-1].parts and parts[-1].kind is Syntax.EXPRESSION:
                    raise UnreadableScriptError
        else:
            return ScriptNode(Syntax.PROPERTY, name, tuple(parts))
        return ScriptNode(Syntax.METHOD, name, tuple(parts))
