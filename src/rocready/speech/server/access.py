"""Who may reach the server: its address, its key, and the web pages that it turns away."""

import contextlib
import errno
import hmac
import ipaddress
import os
import re
import socket
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from rocready.errors import InputError
from rocready.speech.server.refusal import Refusal

KEY_VARIABLE = "ROCREADY_API_KEY"
_LONGEST_KEY = 1024
_SEND_BUFFER = 128 * 1024


def choose_key(given: str | None, file: Path | None) -> str | None:
    """The key from the flag or the file, or else from the environment."""
    if given is not None and file is not None:
        raise InputError("give --api-key or --api-key-file, not both")
    if file is not None:
        with file.open("rb") as stream:
            return stream.read(4 * _LONGEST_KEY).decode("utf-8-sig", "replace").strip()
    return given if given is not None else os.environ.get(KEY_VARIABLE)


def listen(host: str, port: int, key: str | None) -> socket.socket:
    """Takes the port, unless that would open the server to others without a key."""
    if key is not None and not re.fullmatch(rf"[!-~]{{1,{_LONGEST_KEY}}}", key):
        raise InputError(f"the key must be 1 to {_LONGEST_KEY} ASCII characters, with no spaces")
    if not 0 <= port <= 65535:
        raise InputError(f"{port} is not a port: give 1 to 65535, or 0 for any free one")
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(f"--host {host!r} is not an address or a name that resolves") from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    if key is None and not _is_loopback(str(address[0])):
        raise InputError(
            f"other machines could reach {host}, so it needs a key: set {KEY_VARIABLE} or give --api-key-file"
        )
    try:
        return socket.create_server(address[:2], family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"port {port} on {host} is in use: choose another with --port") from None
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None


def limit_backlog(listener: socket.socket, seconds: float) -> None:
    """For its connections. The kernel would take megabytes for a client that does not read, for ever."""
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
    with contextlib.suppress(AttributeError, OSError):  # Only Linux has it.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(min(1000 * seconds, 2**31 - 1)))


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def check_caller(headers: Mapping[str, str], key: str | None) -> None:
    """Raises `Refusal` for a wrong key or, where there is no key, for what a foreign web page could send.

    A page's own requests carry its `Origin`. One that points its name at 127.0.0.1 shows in `Host`.
    """
    if key is not None:
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(offered.strip().encode(), key.encode()):
            raise Refusal(401, "the key is missing or wrong", code="invalid_api_key")
    elif not _names_this_machine("//" + headers.get("host", "localhost")):
        raise Refusal(403, "without a key, the server answers only as localhost", code="foreign_host")
    elif not _names_this_machine(headers.get("origin", "//localhost")):
        raise Refusal(403, "without a key, the server answers no foreign web page", code="foreign_origin")


def _names_this_machine(url: str) -> bool:
    try:
        name = urlsplit(url).hostname or ""
    except ValueError:
        return False
    return name == "localhost" or _is_loopback(name)


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False
