"""How a feature tells its caller what it is doing, without printing."""

from rocready.report.finding import Finding


class Progress:
    """Ignores everything. The command line passes a subclass that draws on stderr."""

    def notice(self, message: str) -> None:
        """Something worth one line, such as the start of a download."""

    def finding(self, finding: Finding) -> None:
        """For a feature that runs until it is stopped, whose result would come too late."""
        self.notice(f"{finding.severity}: {finding.message}" + f"\n  fix: {finding.fix}" * bool(finding.fix))

    def step(self, task: str, done: int, total: int) -> None:
        """`done` of `total` parts of `task` are finished."""


SILENT = Progress()
