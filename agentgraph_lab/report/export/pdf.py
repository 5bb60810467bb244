"""A page printed to PDF by the Chromium or Chrome that is on the machine."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from bs4 import BeautifulSoup

from agentgraph_lab.errors import AgentGraphError, InputError
from agentgraph_lab.report.export.contents import add_contents, settle_contents
from agentgraph_lab.report.export.paper_tables import fit_tables

PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "msedge",
)
MAC_APPLICATIONS = ("Google Chrome", "Chromium", "Microsoft Edge")
WINDOWS_ROOTS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
OPTIONS = (
    "--headless",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-extensions",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--use-mock-keychain",
    "--password-store=basic",
    "--no-pdf-header-footer",
    "--generate-pdf-document-outline",
)
PRINT_SECONDS = 180


def find_browser() -> str:
    if chosen := os.environ.get("AGENTGRAPH_BROWSER"):
        if program := shutil.which(chosen):
            return program
        raise InputError(f"AGENTGRAPH_BROWSER is {chosen!r}, which is not a program.")
    if program := next(filter(None, map(shutil.which, [*PROGRAMS, *_usual_places()])), None):
        return program
    raise AgentGraphError(
        "A PDF needs Chromium, Chrome or Edge, and none was found. Install one (on Debian: "
        "apt install chromium), set AGENTGRAPH_BROWSER to its path, or export to .html."
    )


def _usual_places() -> list[str]:
    mac = [
        f"{folder}/{name}.app/Contents/MacOS/{name}"
        for folder in ("/Applications", os.path.expanduser("~/Applications"))  # noqa: PTH111
        for name in MAC_APPLICATIONS
    ]
    roots = filter(None, map(os.environ.get, WINDOWS_ROOTS))
    return mac + [str(Path(root, program)) for root in roots for program in WINDOWS_PROGRAMS]


def printed(page: str) -> bytes:
    soup = BeautifulSoup(page, "html.parser")
    fit_tables(soup)
    add_contents(soup)
    first = _print(str(soup))
    return _print(str(soup)) if settle_contents(soup, first) else first


def _print(page: str) -> bytes:
    """The browser's own command line needs no driver, and no event loop beside a kernel's."""
    browser = find_browser()
    # A browser installed as a snap has a temporary folder of its own, but can read the home folder.
    place = Path.home() if browser.startswith("/snap/") else None
    with TemporaryDirectory(prefix="agentgraph-", dir=place, ignore_cleanup_errors=True) as folder:
        source, target = Path(folder, "report.html"), Path(folder, "report.pdf")
        source.write_text(page, "utf-8", errors="replace")
        command = [browser, *OPTIONS, f"--user-data-dir={Path(folder, 'profile')}"]
        # Chromium refuses to start its sandbox as root.
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            command.append("--no-sandbox")
        log = _run([*command, f"--print-to-pdf={target}", source.as_uri()])
        content = target.read_bytes() if target.exists() else b""
    if not content.rstrip().endswith(b"%%EOF"):
        last_words = log.strip().splitlines()[-1:] or ["it gave no reason"]
        raise AgentGraphError(f"{Path(browser).name} did not print the report: {last_words[0]}")
    return content


def _run(command: list[str]) -> str:
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PRINT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise AgentGraphError(f"{name} did not print within {PRINT_SECONDS} s.") from None
    except OSError as error:
        raise AgentGraphError(f"{name} cannot be started: {error.strerror}.") from None
    return done.stderr.decode(errors="replace")
