"""The files of a folder, a bare git directory or a fresh clone, behind one interface."""

import codecs
import contextlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.request import url2pathname

from rocready.audit import github
from rocready.audit.git import MAX_FILE_BYTES, Git, GitError, clone, git_directory_of, is_git_directory
from rocready.errors import InputError
from rocready.port.tree import walk
from rocready.report import Progress

MAX_FILES = 500_000
MAX_BYTES = 2 * 2**30

_URL = re.compile(r"(?:https?|ssh|git)://[^\s/-]\S*|\w[\w.-]*@\w[\w.-]*:\S+")
_UNSAFE_PATH = re.compile(r"(?i)(?:^|[/\\])(?:\.\.?|\.git|)(?:[/\\]|$)" + ("|:" if os.name == "nt" else ""))


@dataclass(frozen=True)
class Location:
    """Where a repository is: exactly one of `path` and `url`."""

    name: str
    """As it was given, without a password."""
    path: Path | None = None
    url: str | None = None


def locate(source: str | Path) -> Location:
    """What `source` names. A path that exists wins over `owner/name`."""
    text = os.fspath(source)
    if text.startswith("file://"):  # Cloning it would run git in that repository, with its configuration.
        return locate(Path(url2pathname(re.sub(r"^file://(localhost)?", "", text))))
    if os.path.isdir(text):
        return Location(text, path=Path(text).resolve())
    if os.path.lexists(text):
        raise InputError(f"{text} is not a folder: give its project, or for a wheel use `rocready inspect`")
    if isinstance(source, str):
        url = f"https://{text}" if re.match(r"(www\.)?(github|gitlab)\.com/", text) else text
        if _URL.fullmatch(url):
            url = re.sub(r"^(https://(?:www\.)?github\.com/[^/]+/[^/?#]+).*", r"\1", url)
            return Location(without_password(text), url=url)
        if github.NAME.fullmatch(text) and not os.path.isdir(text.partition("/")[0]):
            return Location(text, url=f"{github.server_url()}/{text}")
    raise InputError(f"{without_password(text)!r} is not a folder, a git URL or a GitHub owner/name")


@dataclass
class Repository:
    location: Location
    scratch: Path
    paths: list[str] = field(default_factory=list)
    folder: Path | None = None
    """None if the files are those of the newest commit."""
    git: Git | None = None
    no_git: str = "it is not a git repository"
    prefix: str = ""
    """The folder's place in its git repository, with a closing slash."""
    unread: set[str] = field(default_factory=set)
    """Files that were asked for, and are too large, absent or unreadable."""
    _objects: dict[str, str] = field(default_factory=dict)
    _sizes: dict[str, int] = field(default_factory=dict)

    @property
    def urls(self) -> list[str]:
        return [self.location.url] if self.location.url else self.git.remotes() if self.git else []

    def check_size(self, paths: Iterable[str]) -> None:
        """A small git repository can name one large blob any number of times."""
        sizes = (self._sizes.get(self._objects.get(path, ""), 0) for path in paths)
        if sum(size for size in sizes if size <= MAX_FILE_BYTES) > MAX_BYTES:
            raise InputError(
                f"{self.location.name} has more than the limit of {MAX_BYTES // 2**30} GiB of text"
            )

    def raw(self, path: str) -> bytes | None:
        data = None
        if self.folder:
            with contextlib.suppress(OSError), open(f"{self.folder}/{path}", "rb", buffering=0) as file:
                data = file.read() if os.fstat(file.fileno()).st_size <= MAX_FILE_BYTES else None
        elif self.git and self._sizes.get(name := self._objects[path], MAX_FILE_BYTES + 1) <= MAX_FILE_BYTES:
            data = self.git.read(name)
        if data is None:
            self.unread.add(path)
        return data

    def read(self, path: str) -> bytes:
        """The file as UTF-8 with line feeds, or nothing if it is not text."""
        data = (self.raw(path) or b"").removeprefix(codecs.BOM_UTF8)
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            data = data.decode("utf-16", "replace").encode()
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n") if b"\n" in data else data.replace(b"\r", b"\n")
        return b"" if data.count(b"\0", 0, 8000) > 8 else data

    def text(self, path: str) -> str:
        return self.read(path).decode(errors="replace")

    def export(self, paths: Iterable[str]) -> Path:
        """A scratch folder with copies of `paths`, and no links."""
        paths = list(paths)
        self.check_size(paths)
        root = Path(tempfile.mkdtemp(dir=self.scratch))
        for path in paths:
            if (data := self.raw(path)) is not None:
                # A git tree can hold names that no file system takes.
                with contextlib.suppress(OSError):
                    (root / path).parent.mkdir(parents=True, exist_ok=True)
                    (root / path).write_bytes(data)
        return root

    def load_commit(self, directory: Path) -> None:
        self.git = Git(directory, self.scratch / "git")
        found = self.git.files(MAX_FILES)
        self._objects = {path: name for path, name in found.items() if not _UNSAFE_PATH.search(path)}
        self._sizes = self.git.sizes(set(self._objects.values()))
        self.paths = sorted(self._objects)

    def load_folder(self, folder: Path) -> None:
        """Leave out what git ignores, such as hipified copies from a build, and what submodules hold."""
        self.folder = folder
        top = next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)
        self.paths = walk(folder).files
        if len(self.paths) > MAX_FILES:
            raise InputError(f"{self.location.name} has more than the limit of {MAX_FILES:,} files")
        if not top or not (directory := git_directory_of(top)):
            return
        prefix = "".join(f"{part}/" for part in folder.relative_to(top).parts)
        try:
            git = Git(directory, self.scratch / "git")
            known = {path for path in git.files(MAX_FILES) if path.startswith(prefix)}
            if not known:
                return
            listing = git.run(
                *("--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--"),
                prefix or ".",
                work_tree=top,
            )
        except GitError as error:
            self.no_git = str(error)
            return
        known.update(os.fsdecode(listing).split("\0"))
        self.git, self.prefix = git, prefix
        self.paths = [path for path in self.paths if prefix + path in known]


@contextlib.contextmanager
def opened(location: Location, *, offline: bool, progress: Progress) -> Iterator[Repository]:
    with tempfile.TemporaryDirectory(prefix="rocready-", ignore_cleanup_errors=True) as scratch:
        repository = Repository(location, Path(scratch))
        try:
            _load(repository, offline, progress)
            yield repository
        finally:
            if repository.git:
                repository.git.close()


def _load(repository: Repository, offline: bool, progress: Progress) -> None:
    location, path = repository.location, repository.location.path
    try:
        if not path:
            if offline:
                raise InputError(f"{location.name} is not a folder here, and --offline forbids cloning it")
            progress.notice(f"Cloning {without_password(location.url or '')}")
            clone(location.url or "", repository.scratch / "clone")
            repository.load_commit(repository.scratch / "clone")
        elif is_git_directory(path):
            repository.load_commit(path)
        elif os.listdir(path) == [".git"] and (directory := git_directory_of(path)):
            repository.load_commit(directory)
        else:
            repository.load_folder(path)
    except GitError as error:
        verb = "read" if path else "clone"
        raise InputError(f"cannot {verb} {location.name}: {without_password(str(error))}") from None
    if not repository.paths:
        raise InputError(f"{location.name} has no files")


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)
