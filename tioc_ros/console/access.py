"""Who may use the console: its own page only and, beyond loopback, only with the secret."""

import hmac
import io
import ipaddress
import os
import platform
import re
import subprocess
from collections.abc import Awaitable, Callable
from typing import Any

import segno
from aiohttp import web

from tioc_ros.errors import InputError

COOKIE_LIFE_S = 365 * 24 * 3600


def headers_for(host: str) -> dict[str, str]:
    """Return every response's headers. Safari 15 does not count the page's own socket as 'self', so it is named."""
    socket = f" ws://{host}" if re.fullmatch(r"[\w.-]+(:\d+)?", host, re.ASCII) else ""
    policy = f"default-src 'self'; connect-src 'self'{socket}"
    return {
        "Content-Security-Policy": f"{policy}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        "Cross-Origin-Resource-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        raise InputError(f"console.host must be an IP address, such as 0.0.0.0, not '{host}'") from None


def guard(secret: str) -> Any:
    """Return the middleware that refuses other hosts and origins and, if there is a secret, whoever lacks it."""

    def is_secret(text: str) -> bool:
        return hmac.compare_digest(text.encode(errors="replace"), secret.encode())

    @web.middleware
    async def check(request: web.Request, handler: Callable[[web.Request], Awaitable[Any]]) -> Any:
        address, port = request.get_extra_info("sockname", ("", 0))[:2]
        # Any other name may be a web site's, pointed at this computer so that its scripts can reach the console.
        name = platform.node().lower()
        names = ("localhost", "127.0.0.1", address, f"[{address}]", *((name, f"{name}.local") if secret else ()))
        host = request.headers.get("Host", "").lower()
        if host not in names and not (host.rpartition(":")[0] in names and host.rpartition(":")[2].isdigit()):
            raise web.HTTPForbidden(text="Open the console by this computer's own address.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="Only the console's own page may use it.")
        if secret and is_secret(request.query.get("secret", "")):
            # The redirect takes the secret out of the address bar.
            admitted = web.Response(status=303, headers={"Location": "/"})
            admitted.set_cookie(f"tioc{port}", secret, max_age=COOKIE_LIFE_S, httponly=True, samesite="Lax")
            return admitted
        if secret and not is_secret(request.cookies.get(f"tioc{port}", "")):
            raise web.HTTPForbidden(text="Scan the console's QR code to get in.")
        return await handler(request)

    return check


def link_to(host: str, port: int, secret: str) -> str:
    """Return the address to open."""
    if host in ("0.0.0.0", "::"):
        own = subprocess.run(["hostname", "-I"], capture_output=True, text=True, check=False).stdout.split()
        host = own[0] if own else "localhost"
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/{f'?secret={secret}' if secret else ''}"


def announce(link: str) -> None:
    """Print the address, and a QR code of one with a secret. The system's journal, which others read, gets none."""
    link = link.partition("?")[0] if "JOURNAL_STREAM" in os.environ and not os.isatty(1) else link
    if "?" in link:
        segno.make_qr(link).terminal(compact=True)
    print(f"Open {link}", flush=True)


def qr_svg(link: str) -> bytes:
    drawing = io.BytesIO()
    segno.make_qr(link).save(drawing, kind="svg", light="white", omitsize=True)
    return drawing.getvalue()
