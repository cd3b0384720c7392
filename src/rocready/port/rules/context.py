"""What a rule may know beside its own file."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rocready.catalog import Target
from rocready.port.constants import definitions
from rocready.port.project import Project
from rocready.port.ptx import Translator


@dataclass
class Context:
    project: Project
    targets: Sequence[Target]

    @functools.cached_property
    def ptx(self) -> Translator:
        return Translator(self.project)

    @functools.cached_property
    def constants(self) -> dict[str, str]:
        """The macros and integer variables that have one value in the whole project."""
        return definitions(self.project.sources.values())

    @functools.cached_property
    def relocatable(self) -> bool:
        """Whether the build may compile device code separately. Direct calls of the stand-in do."""
        text = self.project.build_text
        if not text:
            return sum(language == "cu" for language in self.project.units.values()) > 1
        return bool(re.search(r"-(rdc|dc|dlink)\b|device-c|SEPARABLE_COMPILATION|\bdlink\b", text))

    @functools.cached_property
    def host_symbols(self) -> set[str]:
        """The names in the arguments of the host's calls that take a device variable."""
        call = re.compile(r"(?:(?:To|From)Symbol(?:Async)?|GetSymbol(?:Address|Size))\s*\(([^;]{0,500})")
        sources = (source for source in self.project.sources.values() if "Symbol" in source.text)
        arguments = " ".join(text for source in sources for text in call.findall(source.code))
        return set(re.findall(r"\w+", arguments))
